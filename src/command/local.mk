
libocdprof_a_SOURCES += \
	src/command/board.h
