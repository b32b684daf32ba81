libocdprof_a_SOURCES += \
	%D%/accounting.c %D%/accounting.h \
	%D%/booking.c \
	%D%/burst.c %D%/burst.h \
	%D%/capture.c %D%/capture.h \
	%D%/code_history.c %D%/code_history.h \
	%D%/core.c %D%/core.h %D%/core_private.h \
	%D%/feed.c %D%/feed.h \
	%D%/fingerprint.c %D%/fingerprint.h \
	%D%/options.h \
	%D%/pacer.c %D%/pacer.h \
	%D%/profiler.c %D%/profiler.h \
	%D%/region.c %D%/region.h \
	%D%/rounds.c \
	%D%/sample.h \
	%D%/scheduler.c %D%/scheduler.h %D%/scheduler_private.h \
	%D%/source.c %D%/source.h \
	%D%/totals.c %D%/totals.h \
	%D%/annotate/attribution.c %D%/annotate/attribution.h \
	%D%/annotate/context.c %D%/annotate/context.h \
	%D%/annotate/sleep.c %D%/annotate/sleep.h \
	%D%/annotate/stacks.c %D%/annotate/stacks.h \
	%D%/annotate/watch.c %D%/annotate/watch.h \
	%D%/runtime/calls.c \
	%D%/runtime/decoder.c %D%/runtime/decoder.h \
	%D%/runtime/runtime.c %D%/runtime/runtime.h \
	%D%/runtime/table.c %D%/runtime/table.h \
	%D%/runtime/timing.c \
	%D%/source/halting.c %D%/source/halting.h \
	%D%/source/halting_batched.c \
	%D%/source/halting_decided.c \
	%D%/source/pc_register.c \
	%D%/source/stream.c \
	%D%/source/wakeups.c %D%/source/wakeups.h
