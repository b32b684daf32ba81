libocdprof_a_SOURCES += \
	src/rtos/cores.c src/rtos/cores.h \
	src/rtos/interrupts.c src/rtos/interrupts.h \
	src/rtos/known_memory.c src/rtos/known_memory.h \
	src/rtos/rtos.c src/rtos/rtos.h \
	src/rtos/tasks.c src/rtos/tasks.h \
	src/rtos/threadx.c src/rtos/threadx.h \
	src/rtos/vectors.c src/rtos/vectors.h
