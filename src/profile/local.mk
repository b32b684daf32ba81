libocdprof_a_SOURCES += \
	src/profile/profile.c src/profile/profile.h
