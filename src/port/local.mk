libocdprof_a_SOURCES += \
	src/port/dap.h \
	src/port/jtag.h \
	src/port/mem_ap.h
