libocdprof_a_SOURCES += \
	src/symbol/demangle.c src/symbol/demangle.h \
	src/symbol/disassembly.c src/symbol/disassembly.h \
	src/symbol/image.c src/symbol/image.h \
	src/symbol/scalar.c src/symbol/scalar.h \
	src/symbol/sites.c src/symbol/sites.h \
	src/symbol/sorted.h \
	src/symbol/source.c src/symbol/source.h \
	src/symbol/symbols.c src/symbol/symbols.h \
	src/symbol/thumb_calls.c src/symbol/thumb_calls.h \
	src/symbol/variables.h

if HAVE_LIBDW
libocdprof_a_SOURCES += \
	src/symbol/debug_info.c src/symbol/debug_info.h \
	src/symbol/die.h \
	src/symbol/elf_file.c \
	src/symbol/elf_section.h \
	src/symbol/function_table.c src/symbol/function_table.h \
	src/symbol/line_table.c src/symbol/line_table.h \
	src/symbol/ram_map.c src/symbol/ram_map.h \
	src/symbol/scope_index.c src/symbol/scope_index.h \
	src/symbol/types.c src/symbol/types.h \
	src/symbol/variables.c
else
libocdprof_a_SOURCES += src/symbol/no_elf.c src/symbol/no_variables.c
endif
