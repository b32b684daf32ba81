libocdprof_a_SOURCES += \
	src/server/connection.c src/server/connection.h \
	src/server/gdb/breakpoints.c src/server/gdb/breakpoints.h \
	src/server/gdb/description.c src/server/gdb/description.h \
	src/server/gdb/memory.c \
	src/server/gdb/monitor.c src/server/gdb/monitor.h \
	src/server/gdb/peer.c src/server/gdb/peer.h \
	src/server/gdb/registers.c \
	src/server/gdb/run.c src/server/gdb/run.h \
	src/server/gdb/server.c src/server/gdb/server.h \
	src/server/http_guard.c src/server/http_guard.h \
	src/server/line_editor.c src/server/line_editor.h \
	src/server/listener.c src/server/listener.h \
	src/server/rpc.c src/server/rpc.h \
	src/server/servers.c src/server/servers.h \
	src/server/telnet.c src/server/telnet.h
