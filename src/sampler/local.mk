libocdprof_a_SOURCES += \
	src/sampler/attribution.c src/sampler/attribution.h \
	src/sampler/capture.c src/sampler/capture.h \
	src/sampler/context.c src/sampler/context.h \
	src/sampler/dealer.c src/sampler/dealer.h \
	src/sampler/lane.c src/sampler/lane.h \
	src/sampler/method.c src/sampler/method.h \
	src/sampler/pacer.c src/sampler/pacer.h \
	src/sampler/profiler.c src/sampler/profiler.h \
	src/sampler/region.c src/sampler/region.h \
	src/sampler/results.c src/sampler/results.h \
	src/sampler/runtime/calls.c \
	src/sampler/runtime/decoder.c src/sampler/runtime/decoder.h \
	src/sampler/runtime/runtime.c src/sampler/runtime/runtime.h \
	src/sampler/runtime/table.c src/sampler/runtime/table.h \
	src/sampler/runtime/timing.c \
	src/sampler/sleep.c src/sampler/sleep.h \
	src/sampler/stacks.c src/sampler/stacks.h \
	src/sampler/witness.c src/sampler/witness.h
