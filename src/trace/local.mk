libocdprof_a_SOURCES += \
	src/trace/decoder.c src/trace/decoder.h \
	src/trace/formatter.c src/trace/formatter.h \
	src/trace/packet.c src/trace/packet.h
