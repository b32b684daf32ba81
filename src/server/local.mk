libocdprof_a_SOURCES += \
	src/server/connection.c src/server/connection.h \
	src/server/http_guard.c src/server/http_guard.h \
	src/server/line_editor.c src/server/line_editor.h \
	src/server/listener.c src/server/listener.h \
	src/server/rpc.c src/server/rpc.h \
	src/server/servers.c src/server/servers.h \
	src/server/telnet.c src/server/telnet.h
