libocdprof_a_SOURCES += \
	src/cli/annotate.c \
	src/cli/convert.c \
	src/cli/diff.c \
	src/cli/doctor.c \
	src/cli/flags.c src/cli/flags.h \
	src/cli/invocation.c src/cli/invocation.h \
	src/cli/live.c src/cli/live.h \
	src/cli/output.c src/cli/output.h \
	src/cli/record.c \
	src/cli/report.c \
	src/cli/screen.c src/cli/screen.h \
	src/cli/serve.c \
	src/cli/setup.c src/cli/setup.h \
	src/cli/signals.c src/cli/signals.h \
	src/cli/subcommands.h \
	src/cli/top.c

bin_PROGRAMS += ocdprof
ocdprof_SOURCES = src/cli/main.c
