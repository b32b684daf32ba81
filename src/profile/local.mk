libocdprof_a_SOURCES += \
	src/profile/calls.c \
	src/profile/merge.c \
	src/profile/profile.c src/profile/profile.h \
	src/profile/replicates.c src/profile/replicates.h \
	src/profile/work.c src/profile/work.h
