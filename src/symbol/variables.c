/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/variables.h"

#include "symbol/debug_info.h"
#include "symbol/elf_section.h"
#include "symbol/sites.h"
#include "symbol/sorted.h"
#include "symbol/types.h"

#include <inttypes.h>
#include <string.h>

/* 0 without a fixed one. That is also where the linker leaves the variables that it has dropped. */
static uint64_t address_of(Dwarf_Die *variable)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operation;
    size_t count;
    Dwarf_Addr address;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operation, &count) != 0 || count == 0)
        return 0;
    if (operation->atom == DW_OP_addr)
        address = operation->number;
    else if (dwarf_getlocation_attr(&location, operation, &indexed) != 0 ||
             dwarf_formaddr(&indexed, &address) != 0)
        return 0;
    /* Clang merges variables, and then gives each as an offset from the first. */
    if (count == 2 && operation[1].atom == DW_OP_plus_uconst)
        return address + operation[1].number;
    return count == 1 ? address : 0;
}

static bool has_address(Dwarf_Die *variable)
{
    return address_of(variable) != 0;
}

static Dwarf *dwarf_of(const Image *image)
{
    return image->debug_info ? debug_info_dwarf(image->debug_info) : NULL;
}

bool image_has_variable(const Image *image, const char *name)
{
    Dwarf_Die variable;
    return find_entry(dwarf_of(image), DW_TAG_variable, name, has_address, &variable);
}

/* Moves from the start of a variable along `path`. */
static bool follow_from(const Image *image, Dwarf_Die *variable, const char *path, Cursor *cursor,
                        GError **error)
{
    *cursor = (Cursor){dwarf_of(image), .address = address_of(variable) + image->offset};
    if (!cursor_take_type(cursor, *variable))
        return fail(error, ERROR_INVALID, "the type of '%s' is not described; use -g",
                    dwarf_diename(variable));
    return cursor_follow(cursor, path, error);
}

bool image_find_datum(const Image *image, const char *path, Datum *datum, GError **error)
{
    g_autofree char *name = g_strndup(path, strcspn(path, ".["));
    Dwarf_Die variable;
    Cursor cursor;
    if (!find_entry(dwarf_of(image), DW_TAG_variable, name, has_address, &variable))
        return fail(error, ERROR_INVALID, "there is no variable '%s'", name);
    return follow_from(image, &variable, path + strlen(name), &cursor, error) &&
           cursor_datum(&cursor, datum, error);
}

static bool is_complete(Dwarf_Die *type)
{
    return !dwarf_hasattr(type, DW_AT_declaration);
}

bool image_cast_pointer(const Image *image, Datum *pointer, const char *name, GError **error)
{
    Dwarf_Die type;
    if (!find_entry(dwarf_of(image), DW_TAG_structure_type, name, is_complete, &type) &&
        !find_entry(dwarf_of(image), DW_TAG_typedef, name, is_complete, &type))
        return fail(error, ERROR_INVALID, "there is no structure '%s'", name);
    pointer->type = type.addr;
    return true;
}

bool image_find_member(const Image *image, const Datum *pointer, const char *path, Datum *member,
                       GError **error)
{
    Cursor cursor = {.dwarf = dwarf_of(image)};
    if (!dwarf_die_addr_die(cursor.dwarf, (void *)pointer->type, &cursor.type) ||
        (dwarf_tag(&cursor.type) != DW_TAG_structure_type &&
         !cursor_take_type(&cursor, cursor.type)))
        return fail(error, ERROR_INVALID, "the structure that it belongs to is not described");
    return cursor_follow(&cursor, path, error) && cursor_datum(&cursor, member, error);
}

/* A search for the variables of one name, in every scope. */
typedef struct {
    const char *name;      /* without its scopes */
    GHashTable *qualified; /* the name with its scopes, by entry */
    GArray *variables;     /* Dwarf_Die: those that have an address */
} Search;

static void search_scope(Search *search, Dwarf_Die *scope, GString *qualifier, unsigned depth)
{
    size_t length = qualifier->len;
    Dwarf_Die die;
    FOR_EACH_CHILD (scope, &die) {
        int tag = dwarf_tag(&die);
        if ((tag == DW_TAG_variable || tag == DW_TAG_member) && die_is_named(&die, search->name)) {
            g_hash_table_insert(search->qualified, die.addr,
                                g_strconcat(qualifier->str, search->name, NULL));
            if (has_address(&die))
                g_array_append_val(search->variables, die);
        } else if (dwarf_haschildren(&die) > 0 && depth < MAX_DIE_NESTING) {
            Dwarf_Die full = die_full_type(die);
            if (dwarf_diename(&full))
                g_string_append_printf(qualifier, "%s::", dwarf_diename(&full));
            search_scope(search, &die, qualifier, depth + 1);
            g_string_truncate(qualifier, length);
        }
    }
}

/* What a user typed, up to the first member or index. */
typedef struct {
    char *file; /* or NULL */
    char *name;
    const char *rest;
} Reference;

static void reference_clear(Reference *reference)
{
    g_free(reference->file);
    g_free(reference->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reference, reference_clear)

static Reference parse_reference(const char *text)
{
    const char *colon = strchr(text, ':');
    bool has_file = colon && colon[1] != ':';
    const char *name = has_file ? colon + 1 : text;
    size_t length = strcspn(name, ".[");
    return (Reference){has_file ? g_strndup(text, colon - text) : NULL, g_strndup(name, length),
                       name + length};
}

/* False without an error if there is none. A whole name hides those that only end in it. */
static bool choose_variable(const Search *search, const Reference *reference, Dwarf_Die *chosen,
                            GError **error)
{
    g_autofree char *suffix = g_strconcat("::", reference->name, NULL);
    g_autoptr(GString) choices = g_string_new(NULL);
    unsigned count = 0;
    for (int whole = 1; whole >= 0 && count == 0; whole--) {
        for (unsigned i = 0; i < search->variables->len; i++) {
            Dwarf_Die variable = g_array_index(search->variables, Dwarf_Die, i);
            Dwarf_Die origin = die_origin(variable), unit;
            const char *name = g_hash_table_lookup(search->qualified, origin.addr) ?: search->name;
            const char *file = dwarf_diename(dwarf_diecu(&origin, &unit, NULL, NULL)) ?: "";
            if (!(whole ? g_str_equal(name, reference->name) : g_str_has_suffix(name, suffix)) ||
                (reference->file && !path_ends_in(file, reference->file)) ||
                (count > 0 && address_of(&variable) == address_of(chosen)))
                continue;
            g_autofree char *base = g_path_get_basename(file);
            g_string_append_printf(choices, "%s%s:%s", count++ ? ", " : "", base, name);
            *chosen = variable;
        }
    }
    return count > 1 ? fail(error, ERROR_INVALID,
                            "several variables have that name; choose from %s", choices->str)
                     : count == 1;
}

static bool find_variable(Dwarf *dwarf, const Reference *reference, Dwarf_Die *variable,
                          GError **error)
{
    const char *last_colon = strrchr(reference->name, ':');
    g_autoptr(GHashTable) qualified = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(Dwarf_Die));
    g_autoptr(GString) qualifier = g_string_new(NULL);
    Search search = {last_colon ? last_colon + 1 : reference->name, qualified, variables};
    for (UnitIterator unit = {0}; next_unit(dwarf, &unit);)
        search_scope(&search, &unit.die, qualifier, 0);
    return choose_variable(&search, reference, variable, error);
}

static bool find_untyped_scalar(const Image *image, const Reference *reference, Scalar *scalar,
                                GError **error)
{
    g_autoptr(GArray) symbols = image_data_symbols(image);
    const DataSymbol *found = NULL;
    for (unsigned i = 0; i < symbols->len && !reference->file; i++) {
        const DataSymbol *symbol = &g_array_index(symbols, DataSymbol, i);
        if (!g_str_equal(symbol->name, reference->name) &&
            !g_str_equal(demangle(image->demangler, symbol->name), reference->name))
            continue;
        if (found && found->address != symbol->address)
            return fail(error, ERROR_INVALID, "several variables have that name; compile with -g");
        found = symbol;
    }
    if (!found)
        return false;
    if (*reference->rest || found->size > sizeof(uint64_t) || found->size & (found->size - 1))
        return fail(error, ERROR_INVALID, "the type of '%s' is not described; use -g",
                    reference->name);
    scalar->address = found->address;
    scalar->size = found->size;
    scalar->bits = CHAR_BIT * scalar->size;
    return true;
}

bool image_find_scalar(const Image *image, const char *path, Scalar *scalar, GError **error)
{
    g_auto(Reference) reference = parse_reference(path);
    Dwarf_Die variable;
    Cursor cursor;
    GError *failure = NULL;
    scalar->endian = image->endian;
    if (find_variable(dwarf_of(image), &reference, &variable, &failure) &&
        dwarf_hasattr_integrate(&variable, DW_AT_type))
        return follow_from(image, &variable, reference.rest, &cursor, error) &&
               cursor_scalar(&cursor, scalar, error);
    if (!failure)
        return find_untyped_scalar(image, &reference, scalar, error);
    g_propagate_error(error, failure);
    return false;
}

static int compare_symbols(const void *a, const void *b)
{
    return COMPARE(((const DataSymbol *)a)->address, ((const DataSymbol *)b)->address);
}

/* With `name`, those of any type that have it. Else all data objects. */
static GArray *list_symbols(const Image *image, const char *name)
{
    GArray *symbols = g_array_new(false, false, sizeof(DataSymbol));
    GElf_Shdr header = {0};
    Elf_Data *table = elf_getdata(elf_symbol_table(image->debug_elf, &header), NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(table, i, &entry); i++) {
        DataSymbol symbol = {entry.st_value + image->offset, entry.st_size,
                             elf_strptr(image->debug_elf, header.sh_link, entry.st_name)};
        bool wanted = name ? entry.st_shndx != SHN_UNDEF && g_strcmp0(symbol.name, name) == 0
                           : GELF_ST_TYPE(entry.st_info) == STT_OBJECT && symbol.size > 0;
        if (wanted && symbol.name)
            g_array_append_val(symbols, symbol);
    }
    return symbols;
}

GArray *image_data_symbols(const Image *image)
{
    GArray *symbols = list_symbols(image, NULL);
    g_array_sort(symbols, compare_symbols);
    return symbols;
}

bool image_find_symbol(const Image *image, const char *name, uint64_t *address)
{
    g_autoptr(GArray) symbols = list_symbols(image, name);
    if (symbols->len > 0)
        *address = g_array_index(symbols, DataSymbol, 0).address;
    return symbols->len > 0;
}

bool image_allocates(const Image *image, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        if (address - image->offset - header.sh_addr < header.sh_size)
            return true;
    }
    return false;
}
