/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/function_table.h"

#include "symbol/sorted.h"

#include <gelf.h>
#include <string.h>

/* A function, or data, which only marks where a function without a size must end. */
typedef struct {
    Function function;
    uint64_t section_end;
    bool is_data;
    bool weak;
} Candidate;

static Elf_Scn *find_symbol_table(Elf *elf, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == SHT_SYMTAB)
            return section;
    return NULL;
}

static uint64_t section_end(const Image *image, const GElf_Sym *symbol)
{
    GElf_Shdr header;
    if (symbol->st_shndx >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(image->elf, symbol->st_shndx), &header))
        return 0;
    return header.sh_addr + header.sh_size + image->offset;
}

static Candidate candidate_of(const Image *image, const GElf_Sym *symbol, const char *name,
                              const char *unit)
{
    bool is_data = GELF_ST_TYPE(symbol->st_info) != STT_FUNC;
    bool local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    uint64_t thumb_bit = is_data ? 0 : image->arch->thumb_bit;
    return (Candidate){
        .function.symbol = name,
        .function.address = (symbol->st_value & ~thumb_bit) + image->offset,
        .function.size = symbol->st_size,
        .function.thumb = symbol->st_value & thumb_bit,
        .function.local = local,
        .function.unit = local ? unit : NULL,
        .section_end = symbol->st_size ? 0 : section_end(image, symbol),
        .is_data = is_data,
        .weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
    };
}

static bool read_candidates(const Image *image, GArray *candidates, GError **error)
{
    GElf_Shdr header;
    Elf_Scn *table = find_symbol_table(image->elf, &header);
    if (!table)
        return true;
    Elf_Data *data = elf_getdata(table, NULL);
    if (!data)
        return fail(error, ERROR_INVALID, "damaged symbol table: %s", elf_errmsg(-1));

    const char *unit = NULL;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
        if (!name)
            return fail(error, ERROR_INVALID, "damaged symbol table: symbol %d has no name", i);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE) {
            unit = *name ? name : NULL;
        } else if ((type == STT_FUNC || type == STT_OBJECT) && *name &&
                   symbol.st_shndx != SHN_UNDEF) {
            Candidate candidate = candidate_of(image, &symbol, name, unit);
            g_array_append_val(candidates, candidate);
        }
    }
    return true;
}

/* By address, and among aliases the best name first: Default_Handler before its weak aliases. */
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->function.address != b->function.address)
        return COMPARE(a->function.address, b->function.address);
    if (a->is_data != b->is_data)
        return a->is_data - b->is_data;
    if (a->function.size != b->function.size)
        return COMPARE(b->function.size, a->function.size);
    if (a->weak != b->weak)
        return a->weak - b->weak;
    if (a->function.local != b->function.local)
        return a->function.local - b->function.local;
    int underscores = strspn(a->function.symbol, "_") - strspn(b->function.symbol, "_");
    return underscores ? underscores : strcmp(a->function.symbol, b->function.symbol);
}

/* Assembly often leaves the size out. Such a function runs up to the next symbol of its section. */
static uint64_t end_of(const Candidate *candidate, uint64_t next_address)
{
    const Function *function = &candidate->function;
    if (function->size == 0)
        return MIN(candidate->section_end, next_address);
    return function->address + MIN(function->size, UINT64_MAX - function->address);
}

/*
 * Hand-written functions may overlap. Each address goes to the one that started last, so the
 * functions in `open` get the pieces of [from, to) that none above them on the stack covers.
 */
static void add_pieces(GArray *functions, GArray *open, uint64_t from, uint64_t to)
{
    while (open->len > 0 && from < to) {
        Function piece = g_array_index(open, Function, open->len - 1);
        uint64_t end = piece.address + piece.size;
        if (end <= to)
            g_array_set_size(open, open->len - 1);
        if (end <= from)
            continue;
        piece.address = from;
        piece.size = MIN(end, to) - from;
        g_array_append_val(functions, piece);
        from += piece.size;
    }
}

bool read_function_table(Image *image, GError **error)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    if (!read_candidates(image, candidates, error))
        return false;
    g_array_sort(candidates, compare_candidates);

    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Function));
    const Candidate *all = (const Candidate *)(void *)candidates->data;
    for (unsigned i = 0, next = 0; i < candidates->len; i = next) {
        Function function = all[i].function;
        while (next < candidates->len && all[next].function.address == function.address)
            next++;
        uint64_t next_address = next < candidates->len ? all[next].function.address : UINT64_MAX;
        uint64_t end = end_of(&all[i], next_address);
        if (!all[i].is_data && end > function.address) {
            function.size = end - function.address;
            g_array_append_val(open, function);
        }
        add_pieces(image->functions, open, function.address, next_address);
    }
    return true;
}
