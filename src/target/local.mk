libocdprof_a_SOURCES += \
	src/target/mem_ap_target.c src/target/mem_ap_target.h \
	src/target/cortex_m/batches.c \
	src/target/breakpoints.c \
	src/target/cortex_a/armv7.c \
	src/target/cortex_a/armv8.c \
	src/target/cortex_a/breakpoints.c \
	src/target/cortex_a/core.h \
	src/target/cortex_a/debug_registers.h \
	src/target/cortex_a/driver.c \
	src/target/cortex_a/driver.h \
	src/target/cortex_a/guarded.c \
	src/target/cortex_a/memory.c \
	src/target/cortex_a/pcsr.c \
	src/target/cortex_a/power.c \
	src/target/cortex_a/registers.c \
	src/target/cortex_a/reset.c \
	src/target/cortex_a/rom_table.c \
	src/target/cortex_a/run.c \
	src/target/cortex_a/sampling.c \
	src/target/cortex_a/saved_registers.c \
	src/target/cortex_a/script.c \
	src/target/cortex_a/script.h \
	src/target/cortex_a/traps.c \
	src/target/cortex_m/breakpoints.c \
	src/target/cortex_m/core.h \
	src/target/cortex_m/debug_registers.h \
	src/target/cortex_m/driver.c src/target/cortex_m/driver.h \
	src/target/cortex_m/dwt.c \
	src/target/cortex_m/errata.c \
	src/target/cortex_m/memory.c \
	src/target/cortex_m/halting.c \
	src/target/cortex_m/pcsr.c \
	src/target/cortex_m/registers.c \
	src/target/cortex_m/reset.c \
	src/target/cortex_m/run.c \
	src/target/cortex_m/search.c src/target/cortex_m/search.h \
	src/target/cortex_m/swo.c \
	src/target/cortex_m/swo_path.c src/target/cortex_m/swo_path.h \
	src/target/cortex_m/swo_plan.c src/target/cortex_m/swo_plan.h \
	src/target/cortex_m/trustzone.c src/target/cortex_m/trustzone.h \
	src/target/cortex_m/vector_catch.c src/target/cortex_m/vector_catch.h \
	src/target/gdb_remote/architectures.c \
	src/target/gdb_remote/description.c src/target/gdb_remote/description.h \
	src/target/gdb_remote/driver.c src/target/gdb_remote/driver.h \
	src/target/gdb_remote/exchange.c \
	src/target/gdb_remote/memory.c \
	src/target/gdb_remote/registers.c \
	src/target/gdb_remote/sampling.c \
	src/target/gdb_remote/remote.h \
	src/target/gdb_remote/run.c \
	src/target/run_control.c \
	src/target/sampling.h \
	src/target/semihosting/files.c src/target/semihosting/files.h \
	src/target/semihosting/operations.c src/target/semihosting/operations.h \
	src/target/semihosting/semihosting.c src/target/semihosting/semihosting.h \
	src/target/target.c src/target/target.h \
	src/target/trace.h \
	src/target/type.h

include src/target/riscv/local.mk
