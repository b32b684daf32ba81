ocdprof_sim_SOURCES += \
	src/sim/usb/admin.c src/sim/usb/admin.h \
	src/sim/usb/dap.c \
	src/sim/usb/descriptors.c src/sim/usb/descriptors.h \
	src/sim/usb/device.c src/sim/usb/device.h \
	src/sim/usb/front_end.c \
	src/sim/usb/ftdi.c \
	src/sim/usb/jlink.c \
	src/sim/usb/message.h \
	src/sim/usb/model.h \
	src/sim/usb/mpsse.c src/sim/usb/mpsse.h \
	src/sim/usb/nodes.c src/sim/usb/nodes.h \
	src/sim/usb/replies.c src/sim/usb/replies.h \
	src/sim/usb/stlink.c \
	src/sim/usb/stlink_commands.c src/sim/usb/stlink_commands.h \
	src/sim/usb/stlink_port.c src/sim/usb/stlink_port.h
