libocdprof_a_SOURCES += \
	src/command/arguments.c src/command/arguments.h \
	src/command/command.c src/command/command.h \
	src/command/evaluate.c \
	src/command/general.c src/command/general.h \
	src/command/help.c src/command/help.h \
	src/command/log.c src/command/log.h \
	src/command/profile.c src/command/profile.h \
	src/command/profile_kernel.c src/command/profile_kernel.h \
	src/command/profile_options.c src/command/profile_options.h \
	src/command/profile_targets.c src/command/profile_targets.h \
	src/command/registry.c src/command/registry.h \
	src/command/scripts.c src/command/scripts.h \
	src/command/semihosting.c src/command/semihosting.h \
	src/command/session.c src/command/session.h \
	src/command/session_private.h \
	src/command/wait.c

libocdprof_a_SOURCES += \
	src/command/board.c src/command/board.h \
	src/command/hardware/adapter.c \
	src/command/hardware/breakpoints.c \
	src/command/hardware/component.c src/command/hardware/component.h \
	src/command/hardware/cores.c \
	src/command/hardware/dap.c \
	src/command/hardware/discovery.c \
	src/command/hardware/flash.c \
	src/command/hardware/handlers.c src/command/hardware/handlers.h \
	src/command/hardware/hardware.h \
	src/command/hardware/image.c \
	src/command/hardware/image_file.c src/command/hardware/image_file.h \
	src/command/hardware/init.c \
	src/command/hardware/memory.c \
	src/command/hardware/polling.c \
	src/command/hardware/registers.c \
	src/command/hardware/reset.c \
	src/command/hardware/reset_lines.c \
	src/command/hardware/riscv.c \
	src/command/hardware/run.c \
	src/command/hardware/scan.c \
	src/command/hardware/stand_ins.c \
	src/command/hardware/tap.c \
	src/command/hardware/target.c \
	src/command/hardware/trace_port.c src/command/hardware/trace_port.h \
	src/command/hardware/transport.c
