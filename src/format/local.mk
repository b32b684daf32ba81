libocdprof_a_SOURCES += \
	src/format/file.c src/format/file.h \
	src/format/format.c src/format/format.h \
	src/format/gmon.h src/format/gmon_write.c
