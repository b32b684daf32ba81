libocdprof_a_SOURCES += \
	src/profile/profile.h
