libocdprof_a_SOURCES += \
	src/adapter/adapter.h \
	src/adapter/attached.h \
	src/adapter/batch.h \
	src/adapter/clocks.h \
	src/adapter/transfer.h
