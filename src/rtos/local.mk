libocdprof_a_SOURCES += \
	src/rtos/known_memory.c src/rtos/known_memory.h \
	src/rtos/rtos.c src/rtos/rtos.h \
	src/rtos/tasks.c src/rtos/tasks.h \
	src/rtos/vectors.c src/rtos/vectors.h
