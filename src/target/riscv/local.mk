libocdprof_a_SOURCES += \
	src/target/riscv/breakpoints.c \
	src/target/riscv/commands.c \
	src/target/riscv/debug_registers.h \
	src/target/riscv/driver.c \
	src/target/riscv/driver.h \
	src/target/riscv/halting.c \
	src/target/riscv/hart.h \
	src/target/riscv/memory.c \
	src/target/riscv/module.c \
	src/target/riscv/registers.c \
	src/target/riscv/run.c \
	src/target/riscv/sampling.c \
	src/target/riscv/scratch.c \
	src/target/riscv/system_bus.c
