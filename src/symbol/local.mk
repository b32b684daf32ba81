libocdprof_a_SOURCES += \
	src/symbol/image.h \
	src/symbol/source.h \
	src/symbol/symbols.h
