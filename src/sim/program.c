/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/program.h"

#include <gelf.h>
#include <inttypes.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static bool load_segments(Elf *elf, Bus *bus, GError **error)
{
    size_t file_size;
    const char *file = elf_rawfile(elf, &file_size);
    bool loaded = false;

    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_filesz == 0)
            continue;
        if (segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset)
            return fail(error, ERROR_INVALID, "the file is cut short");
        uint8_t *memory = bus_bytes(bus, segment.p_paddr, segment.p_filesz);
        if (!memory)
            return fail(error, ERROR_INVALID,
                        "the board has no memory for %" PRIu64 " bytes at 0x%08" PRIx64,
                        segment.p_filesz, segment.p_paddr);
        memcpy(memory, file + segment.p_offset, segment.p_filesz);
        loaded = true;
    }
    return loaded || fail(error, ERROR_INVALID, "nothing to load: it is not a linked program");
}

static void add_functions(Elf *elf, Elf_Scn *table, size_t names, bool weak, GArray *functions)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 ||
            weak != (GELF_ST_BIND(symbol.st_info) == STB_WEAK))
            continue;
        uint64_t start = symbol.st_value & ~UINT64_C(1); /* less the Thumb bit */
        Function function = {start, start + symbol.st_size, g_utf8_make_valid(name, -1)};
        g_array_append_val(functions, function);
    }
}

static int compare_starts(const void *left, const void *right)
{
    const Function *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void clear_function(void *function)
{
    g_free(((Function *)function)->name);
}

static GArray *read_functions(Elf *elf)
{
    GArray *functions = g_array_new(false, false, sizeof(Function));
    g_array_set_clear_func(functions, clear_function);

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB) {
            add_functions(elf, section, header.sh_link, true, functions);
            add_functions(elf, section, header.sh_link, false, functions);
        }
    }

    /* The sort is stable, so a weak alias comes first and is left with no addresses. */
    g_array_sort(functions, compare_starts);
    for (unsigned i = 1; i < functions->len; i++) {
        Function *previous = &g_array_index(functions, Function, i - 1);
        previous->end = MIN(previous->end, g_array_index(functions, Function, i).start);
    }
    return functions;
}

static bool check_header(Elf *elf, unsigned machine, GError **error)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return fail(error, ERROR_INVALID, "not an ELF file");
    if (header.e_machine != machine || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(error, ERROR_INVALID, "built for another kind of processor than the board's");
    return true;
}

GArray *program_load(const char *path, unsigned machine, Bus *bus, GError **error)
{
    g_autofree char *contents = NULL;
    size_t size;
    if (!g_file_get_contents(path, &contents, &size, error))
        return NULL;

    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_memory(contents, size);
    if (!check_header(elf, machine, error) || !load_segments(elf, bus, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return read_functions(elf);
}
