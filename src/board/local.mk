libocdprof_a_SOURCES += \
	src/board/adapter.c src/board/adapter.h \
	src/board/attach.c src/board/attach.h \
	src/board/board.c src/board/board.h \
	src/board/chain.c src/board/chain.h \
	src/board/chip.c src/board/chip.h \
	src/board/discovery.c src/board/discovery.h \
	src/board/families.c src/board/families.h \
	src/board/image_file.c src/board/image_file.h \
	src/board/memory.c src/board/memory.h \
	src/board/memory_map.c src/board/memory_map.h \
	src/board/polling.c src/board/polling.h \
	src/board/reset.c src/board/reset.h \
	src/board/scan.c src/board/scan.h
