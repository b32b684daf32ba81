libocdprof_a_SOURCES += \
	src/profile/calls.c \
	src/profile/profile.c src/profile/profile.h
