ocdprof_sim_SOURCES += \
	src/sim/boards/riscv.c \
	src/sim/riscv/commands.c \
	src/sim/riscv/csr.c \
	src/sim/riscv/debug_module.c src/sim/riscv/debug_module.h \
	src/sim/riscv/dtm.c \
	src/sim/riscv/execute.c \
	src/sim/riscv/features.c src/sim/riscv/features.h \
	src/sim/riscv/hart.c src/sim/riscv/hart.h \
	src/sim/riscv/system_bus.c \
	src/sim/riscv/triggers.c
