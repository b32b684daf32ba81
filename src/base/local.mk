libocdprof_a_SOURCES += \
	src/base/bytes.h \
	src/base/clock.c src/base/clock.h \
	src/base/error.c src/base/error.h \
	src/base/number.c src/base/number.h \
	src/base/text.c src/base/text.h \
	src/base/wakeup.c src/base/wakeup.h
