libocdprof_a_SOURCES += \
	src/sampler/capture.c src/sampler/capture.h \
	src/sampler/dealer.c src/sampler/dealer.h \
	src/sampler/lane.c src/sampler/lane.h \
	src/sampler/method.c src/sampler/method.h \
	src/sampler/pacer.c src/sampler/pacer.h \
	src/sampler/profiler.c src/sampler/profiler.h \
	src/sampler/region.c src/sampler/region.h \
	src/sampler/results.c src/sampler/results.h \
	src/sampler/stacks.c src/sampler/stacks.h \
	src/sampler/witness.c src/sampler/witness.h
