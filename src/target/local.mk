libocdprof_a_SOURCES += \
	src/target/target.h
