libocdprof_a_SOURCES += \
	src/unwind/code.c src/unwind/code.h \
	src/unwind/table.h \
	src/unwind/trace.c \
	src/unwind/unwind.c src/unwind/unwind.h

if HAVE_LIBDW
libocdprof_a_SOURCES += src/unwind/exidx.c src/unwind/exidx.h src/unwind/table.c
else
libocdprof_a_SOURCES += src/unwind/no_table.c
endif
