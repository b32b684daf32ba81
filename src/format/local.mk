libocdprof_a_SOURCES += \
	src/format/format.h
