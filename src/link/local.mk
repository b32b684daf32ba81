libocdprof_a_SOURCES += \
	src/link/lock.c src/link/lock.h \
	src/link/packet.h \
	src/link/stream.c src/link/stream.h \
	src/link/usb_filter.h
