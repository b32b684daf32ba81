libocdprof_a_SOURCES += \
	src/adapter/adapter.c src/adapter/adapter.h \
	src/adapter/attached.c src/adapter/attached.h \
	src/adapter/batch.c src/adapter/batch.h \
	src/adapter/clocks.c src/adapter/clocks.h \
	src/adapter/cmsis_dap/addressing.c src/adapter/cmsis_dap/addressing.h \
	src/adapter/cmsis_dap/channel.c src/adapter/cmsis_dap/channel.h \
	src/adapter/cmsis_dap/delay.c \
	src/adapter/cmsis_dap/driver.c src/adapter/cmsis_dap/driver.h \
	src/adapter/cmsis_dap/pacing.c src/adapter/cmsis_dap/pacing.h \
	src/adapter/cmsis_dap/probe.h \
	src/adapter/cmsis_dap/sequences.c \
	src/adapter/cmsis_dap/swo.c \
	src/adapter/cmsis_dap/tcp.c \
	src/adapter/cmsis_dap/transfers.c \
	src/adapter/cmsis_dap/usb.c \
	src/adapter/gdb_remote.c src/adapter/gdb_remote.h \
	src/adapter/remote_bitbang.c src/adapter/remote_bitbang.h \
	src/adapter/transfer.h

if HAVE_LIBUSB
libocdprof_a_SOURCES += \
	src/adapter/usb_frames.c src/adapter/usb_frames.h \
	src/adapter/worker.c src/adapter/worker.h \
	src/adapter/jlink/command.c \
	src/adapter/jlink/cycles.c \
	src/adapter/jlink/driver.c src/adapter/jlink/driver.h \
	src/adapter/jlink/probe.h \
	src/adapter/stlink/clock.c \
	src/adapter/stlink/command.c \
	src/adapter/stlink/driver.c src/adapter/stlink/driver.h \
	src/adapter/stlink/memory.c \
	src/adapter/stlink/probe.h \
	src/adapter/stlink/registers.c \
	src/adapter/stlink/swo.c
endif

if HAVE_LIBFTDI
libocdprof_a_SOURCES += \
	src/adapter/ftdi/chip.c src/adapter/ftdi/chip.h \
	src/adapter/ftdi/driver.c src/adapter/ftdi/driver.h \
	src/adapter/ftdi/layout.c src/adapter/ftdi/layout.h \
	src/adapter/ftdi/mpsse.c src/adapter/ftdi/mpsse.h
endif
