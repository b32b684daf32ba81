libocdprof_a_SOURCES += \
	src/cli/convert.c \
	src/cli/flags.c src/cli/flags.h \
	src/cli/serve.c \
	src/cli/setup.c src/cli/setup.h \
	src/cli/signals.c src/cli/signals.h \
	src/cli/subcommands.h
