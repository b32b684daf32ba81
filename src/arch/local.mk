libocdprof_a_SOURCES += \
	src/arch/arch.c src/arch/arch.h \
	src/arch/decode.c src/arch/decode.h
