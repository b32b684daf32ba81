libocdprof_a_SOURCES += \
	src/link/gdb_client.c src/link/gdb_client.h \
	src/link/gdb_packet.c src/link/gdb_packet.h \
	src/link/gdb_reply.c src/link/gdb_reply.h \
	src/link/lock.c src/link/lock.h \
	src/link/packet.h \
	src/link/stream.c src/link/stream.h \
	src/link/usb_device.c src/link/usb_device.h \
	src/link/usb_filter.h

if HAVE_LIBUSB
libocdprof_a_SOURCES += \
	src/link/bulk.c src/link/bulk.h \
	src/link/usb_pipe.c src/link/usb_pipe.h \
	src/link/usb_scan.c src/link/usb_scan.h
endif

if HAVE_HIDAPI
libocdprof_a_SOURCES += \
	src/link/hid.c src/link/hid.h
endif
