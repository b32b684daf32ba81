libocdprof_a_SOURCES += \
	src/sampler/profiler.h
