libocdprof_a_SOURCES += \
	src/command/arguments.h \
	src/command/command.h \
	src/command/session.h

libocdprof_a_SOURCES += \
	src/command/board.h
