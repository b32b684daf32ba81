libocdprof_a_SOURCES += \
	src/command/hardware/adapter.c \
	src/command/hardware/breakpoints.c \
	src/command/hardware/component.c src/command/hardware/component.h \
	src/command/hardware/cores.c \
	src/command/hardware/dap.c \
	src/command/hardware/flash.c \
	src/command/hardware/groups.h \
	src/command/hardware/handlers.c src/command/hardware/handlers.h \
	src/command/hardware/image.c \
	src/command/hardware/init.c \
	src/command/hardware/memory.c \
	src/command/hardware/polling.c \
	src/command/hardware/registers.c \
	src/command/hardware/reset.c \
	src/command/hardware/reset_lines.c \
	src/command/hardware/riscv.c \
	src/command/hardware/run.c \
	src/command/hardware/scan.c \
	src/command/hardware/scripting.c src/command/hardware/scripting.h \
	src/command/hardware/tap.c \
	src/command/hardware/target.c \
	src/command/hardware/trace_port.c src/command/hardware/trace_port.h \
	src/command/hardware/transport.c \
	src/command/hardware/unimplemented.c src/command/hardware/unimplemented.h
