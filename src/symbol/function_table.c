/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/function_table.h"

#include "symbol/elf_section.h"
#include "symbol/sorted.h"

#include <string.h>

/* Absolute symbols below this are taken for constants: sizes, offsets and options. */
#define LOWEST_ROM_ADDRESS 0x10000

/* A ROM exports only some of its functions, so a longer gap between two likely holds others. */
#define LONGEST_ROM_FUNCTION 1024

/* Among symbols at one address, the first of these gives the name. */
typedef enum {
    SYMBOL_FUNCTION,
    SYMBOL_DATA,    /* only marks where a function without a size must end */
    SYMBOL_UNTYPED, /* from assembly without .type, or from the linker script */
    SYMBOL_LABEL,   /* a local one of those, or a branch target: often part of a function */
} SymbolKind;

typedef struct {
    Function function;
    SymbolKind kind;
    bool weak;
    unsigned section;
    uint64_t section_start, section_end;
} Candidate;

/* A mapping symbol: "$t" starts Thumb code, "$d" data, and "$a" or "$x" other code. */
typedef struct {
    uint64_t address;
    unsigned section;
    char letter;
} Mapping;

static SymbolKind kind_of(const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_label = GELF_ST_BIND(symbol->st_info) == STB_LOCAL && symbol->st_size == 0;
    if (type == STT_OBJECT)
        return SYMBOL_DATA;
    /* IAR gives its branch targets, such as "??main_0", the type of a function. */
    if (type == STT_FUNC)
        return is_label && g_str_has_prefix(name, "??") ? SYMBOL_LABEL : SYMBOL_FUNCTION;
    return is_label ? SYMBOL_LABEL : SYMBOL_UNTYPED;
}

static void add_candidate(const Image *image, const GElf_Sym *symbol, const char *name,
                          const char *unit, GArray *candidates)
{
    GElf_Shdr header = {0};
    if (symbol->st_shndx != SHN_ABS &&
        (!gelf_getshdr(elf_getscn(image->debug_elf, symbol->st_shndx), &header) ||
         !(header.sh_flags & SHF_ALLOC)))
        return;
    SymbolKind kind = kind_of(symbol, name);
    if (kind >= SYMBOL_UNTYPED && symbol->st_shndx != SHN_ABS && !(header.sh_flags & SHF_EXECINSTR))
        return;
    bool local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    uint64_t thumb_bit = kind == SYMBOL_DATA ? 0 : image->arch->thumb_bit;
    Candidate candidate = {
        .function.symbol = name,
        .function.address = (symbol->st_value & ~thumb_bit) + image->offset,
        .function.size = symbol->st_size,
        .function.thumb = symbol->st_value & thumb_bit,
        .function.local = local,
        .function.unit = local ? unit : NULL,
        .kind = kind,
        .weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
        .section = symbol->st_shndx,
        .section_start = header.sh_addr + image->offset,
        .section_end = header.sh_addr + header.sh_size + image->offset,
    };
    g_array_append_val(candidates, candidate);
}

static bool read_symbols(const Image *image, GArray *candidates, GArray *mappings, GError **error)
{
    GElf_Shdr header;
    Elf_Scn *table = elf_symbol_table(image->debug_elf, &header);
    if (!table)
        return true;
    Elf_Data *data = elf_getdata(table, NULL);
    if (!data)
        return fail(error, ERROR_INVALID, "damaged symbol table: %s", elf_errmsg(-1));

    const char *unit = NULL;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(image->debug_elf, header.sh_link, symbol.st_name);
        if (!name)
            return fail(error, ERROR_INVALID, "damaged symbol table: symbol %d has no name", i);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE)
            unit = *name ? name : NULL;
        else if (type > STT_FUNC || !*name || g_str_has_prefix(name, ".L"))
            continue;
        else if (name[0] == '$' && name[1] && strchr("adtx", name[1]) && symbol.st_size == 0)
            g_array_append_vals(
                mappings, &(Mapping){symbol.st_value + image->offset, symbol.st_shndx, name[1]}, 1);
        else
            add_candidate(image, &symbol, name, unit, candidates);
    }
    return true;
}

static int compare_mappings(const void *a, const void *b)
{
    return COMPARE(((const Mapping *)a)->address, ((const Mapping *)b)->address);
}

/* Only the mapping symbols tell what a symbol without a type points to. */
static void apply_mappings(GArray *candidates, GArray *mappings)
{
    g_array_sort(mappings, compare_mappings);
    for (unsigned i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const Mapping *mapping = LAST_AT_OR_BELOW(mappings, Mapping, candidate->function.address);
        if (candidate->kind < SYMBOL_UNTYPED || !mapping || mapping->section != candidate->section)
            continue;
        candidate->function.thumb |= mapping->letter == 't';
        if (mapping->letter == 'd' && candidate->kind == SYMBOL_UNTYPED)
            candidate->kind = SYMBOL_DATA;
    }
}

/* By address, and among aliases the best name first: Default_Handler before its weak aliases. */
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    const Function *f = &a->function, *g = &b->function;
    return COMPARE(f->address, g->address)
               ?: COMPARE(a->kind, b->kind)
               ?: COMPARE(g->size, f->size)
               ?: COMPARE(a->weak, b->weak)
               ?: COMPARE(f->local, g->local)
               ?: COMPARE(strspn(f->symbol, "_"), strspn(g->symbol, "_"))
               ?: strcmp(f->symbol, g->symbol);
}

/*
 * Appends the functions among sorted candidates; they may overlap. One without a size runs up to
 * the next symbol that is not a label. Within a function that has a size, it is only a label
 * itself.
 */
static void find_functions(const GArray *candidates, GArray *functions)
{
    uint64_t sized_end = 0, address = 0;
    Function *unsized = NULL;
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Function function = candidate->function;
        if ((i > 0 && function.address == address) || function.address >= candidate->section_end)
            continue;
        address = function.address;
        bool in_unsized = unsized && address - unsized->address < unsized->size;
        if ((function.size == 0 && address < sized_end) ||
            (in_unsized && candidate->kind == SYMBOL_LABEL))
            continue;
        if (in_unsized)
            unsized->size = address - unsized->address;
        unsized = NULL;
        if (candidate->kind == SYMBOL_DATA)
            continue;
        function.size = function.size ? MIN(function.size, UINT64_MAX - address)
                                      : candidate->section_end - address;
        g_array_append_val(functions, function);
        if (candidate->function.size)
            sized_end = MAX(sized_end, address + function.size);
        else
            unsized = &g_array_index(functions, Function, functions->len - 1);
    }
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

static void fill_table(const GArray *candidates, GArray *table)
{
    g_autoptr(GArray) whole = g_array_new(false, false, sizeof(Function));
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(Function));
    find_functions(candidates, whole);
    for (unsigned i = 0; i < whole->len; i++) {
        const Function *function = &g_array_index(whole, Function, i);
        g_array_append_vals(open, function, 1);
        add_pieces(table, open, function->address,
                   i + 1 < whole->len ? function[1].address : UINT64_MAX);
    }
}

/* Linker scripts give a ROM's functions as absolute symbols. Names in capitals are constants. */
static void fill_rom_table(const Image *image, const GArray *absolute)
{
    for (unsigned i = 0, next = 0; i < absolute->len; i = next) {
        const Candidate *candidate = &g_array_index(absolute, Candidate, i);
        Function function = candidate->function;
        uint64_t gap = 0;
        while (gap == 0 && ++next < absolute->len)
            gap = g_array_index(absolute, Candidate, next).function.address - function.address;
        if (function.size)
            function.size = MIN(function.size, gap ?: UINT64_MAX);
        else if (gap <= LONGEST_ROM_FUNCTION)
            function.size = gap;
        bool named_as_code = strpbrk(function.symbol, "abcdefghijklmnopqrstuvwxyz") &&
                             function.address - image->offset >= LOWEST_ROM_ADDRESS;
        if (function.size && (candidate->kind == SYMBOL_FUNCTION ||
                              (candidate->kind == SYMBOL_UNTYPED && named_as_code)))
            g_array_append_val(image->rom_functions, function);
    }
}

/* Returns a table that has an empty array of Candidates for each section that is an overlay. */
static GHashTable *find_overlays(const GArray *candidates)
{
    GHashTable *overlays = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    const Candidate *furthest = NULL; /* whose section ends last */
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (candidate->kind != SYMBOL_FUNCTION || candidate->section == SHN_ABS ||
            candidate->function.address >= candidate->section_end)
            continue;
        if (furthest && candidate->section != furthest->section &&
            candidate->section_start < furthest->section_end) {
            const unsigned pair[] = {furthest->section, candidate->section};
            for (size_t n = 0; n < G_N_ELEMENTS(pair); n++)
                g_hash_table_insert(overlays, GUINT_TO_POINTER(pair[n]),
                                    g_array_new(false, false, sizeof(Candidate)));
        }
        if (!furthest || candidate->section_end > furthest->section_end)
            furthest = candidate;
    }
    return overlays;
}

bool read_function_table(Image *image, GError **error)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(Mapping));
    if (!read_symbols(image, candidates, mappings, error))
        return false;
    apply_mappings(candidates, mappings);
    g_array_sort(candidates, compare_candidates);

    g_autoptr(GHashTable) overlays = find_overlays(candidates);
    g_autoptr(GArray) resident = g_array_new(false, false, sizeof(Candidate));
    g_autoptr(GArray) absolute = g_array_new(false, false, sizeof(Candidate));
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        GArray *overlay = g_hash_table_lookup(overlays, GUINT_TO_POINTER(candidate->section));
        g_array_append_vals(overlay
                                ?: candidate->section == SHN_ABS ? absolute
                                                                 : resident,
                            candidate, 1);
        if (candidate->kind != SYMBOL_DATA)
            g_array_append_val(image->code_symbols, candidate->function);
    }
    fill_table(resident, image->functions);
    fill_rom_table(image, absolute);

    GHashTableIter iterator;
    void *overlay;
    g_hash_table_iter_init(&iterator, overlays);
    while (g_hash_table_iter_next(&iterator, NULL, &overlay)) {
        GArray *table = g_array_new(false, false, sizeof(Function));
        fill_table(overlay, table);
        g_ptr_array_add(image->overlays, table);
    }
    return true;
}
