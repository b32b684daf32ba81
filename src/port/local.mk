libocdprof_a_SOURCES += \
	src/port/access_ports.c src/port/access_ports.h \
	src/port/dap.c src/port/dap.h \
	src/port/dap_connection.c src/port/dap_state.h \
	src/port/dmi.c src/port/dmi.h \
	src/port/dp_codec.h \
	src/port/dp_registers.h \
	src/port/jtag.c src/port/jtag.h \
	src/port/jtag_dp.c \
	src/port/jtag_raw.c src/port/jtag_raw.h \
	src/port/mem_ap.c src/port/mem_ap.h \
	src/port/memory.c \
	src/port/swd.c src/port/swd.h \
	src/port/timing.c \
	src/port/wire_dp.c src/port/wire_dp.h
