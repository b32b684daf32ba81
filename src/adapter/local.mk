libocdprof_a_SOURCES += \
	src/adapter/adapter.c src/adapter/adapter.h \
	src/adapter/attached.h \
	src/adapter/batch.c src/adapter/batch.h \
	src/adapter/clocks.c src/adapter/clocks.h \
	src/adapter/cmsis_dap/channel.c src/adapter/cmsis_dap/channel.h \
	src/adapter/cmsis_dap/driver.c src/adapter/cmsis_dap/driver.h \
	src/adapter/cmsis_dap/probe.h \
	src/adapter/cmsis_dap/sequences.c \
	src/adapter/cmsis_dap/tcp.c \
	src/adapter/cmsis_dap/transfers.c \
	src/adapter/remote_bitbang.c src/adapter/remote_bitbang.h \
	src/adapter/transfer.h
