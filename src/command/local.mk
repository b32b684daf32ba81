libocdprof_a_SOURCES += \
	src/command/arguments.c src/command/arguments.h \
	src/command/board.c src/command/board.h \
	src/command/command.c src/command/command.h \
	src/command/evaluate.c \
	src/command/general.c src/command/general.h \
	src/command/help.c src/command/help.h \
	src/command/interp.c src/command/interp.h \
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
	src/command/startup.c \
	src/command/wait.c

include src/command/hardware/local.mk
