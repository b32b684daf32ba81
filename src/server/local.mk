libocdprof_a_SOURCES += \
	src/server/connection.h \
	src/server/listener.h \
	src/server/servers.h
