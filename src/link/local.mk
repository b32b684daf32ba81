libocdprof_a_SOURCES += \
	src/link/lock.h \
	src/link/packet.h \
	src/link/usb_filter.h
