/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/variables.h"

#include "symbol/debug_info.h"
#include "symbol/sorted.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <inttypes.h>
#include <string.h>

/* Damaged DWARF can make a structure its own member. */
#define DEEPEST_ANONYMOUS_MEMBER 4

/* A place, while a path is followed to it. */
typedef struct {
    Dwarf *dwarf;
    uint64_t address;
    Dwarf_Die type; /* without typedefs and qualifiers */
} Cursor;

static bool is_named(Dwarf_Die *die, const char *name)
{
    return g_strcmp0(dwarf_diename(die), name) == 0;
}

/* The first entry at file scope, in any unit, that has that tag and name and is `wanted`. */
static bool find_entry(Dwarf *dwarf, int tag, const char *name, bool (*wanted)(Dwarf_Die *),
                       Dwarf_Die *found)
{
    Dwarf_Die unit;
    for (Dwarf_CU *next = NULL;
         dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;) {
        for (int end = dwarf_child(&unit, found); end == 0; end = dwarf_siblingof(found, found)) {
            if (dwarf_tag(found) == tag && is_named(found, name) && wanted(found))
                return true;
        }
    }
    return false;
}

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

static bool is_definition(Dwarf_Die *type)
{
    return !dwarf_hasattr(type, DW_AT_declaration);
}

/* Moves on to the type of `owner`. Its own unit may know a structure only by name. */
static bool take_type(Cursor *cursor, Dwarf_Die owner)
{
    Dwarf_Attribute attribute;
    Dwarf_Die *type = &cursor->type;
    if (!dwarf_formref_die(dwarf_attr_integrate(&owner, DW_AT_type, &attribute), type) ||
        dwarf_peel_type(type, type) != 0)
        return false;
    const char *name = dwarf_diename(type);
    return is_definition(type) ||
           (name && find_entry(cursor->dwarf, dwarf_tag(type), name, is_definition, type));
}

static uint64_t offset_of(Dwarf_Die *member)
{
    Dwarf_Attribute location;
    Dwarf_Word offset;
    Dwarf_Op *operation;
    size_t count;
    if (!dwarf_attr(member, DW_AT_data_member_location, &location))
        return 0;
    if (dwarf_formudata(&location, &offset) == 0)
        return offset;
    /* DWARF 2 has an expression here, which adds the offset. */
    return dwarf_getlocation(&location, &operation, &count) == 0 && count ? operation->number : 0;
}

static bool enter_member(Cursor *cursor, const char *name, unsigned depth)
{
    Dwarf_Die member;
    for (int end = dwarf_child(&cursor->type, &member); end == 0;
         end = dwarf_siblingof(&member, &member)) {
        int tag = dwarf_tag(&member);
        bool anonymous = !dwarf_diename(&member) && depth < DEEPEST_ANONYMOUS_MEMBER;
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            !(anonymous || is_named(&member, name)))
            continue;
        Cursor inside = {cursor->dwarf, .address = cursor->address + offset_of(&member)};
        if (take_type(&inside, member) && (!anonymous || enter_member(&inside, name, depth + 1))) {
            *cursor = inside;
            return true;
        }
    }
    return false;
}

static bool enter_element(Cursor *cursor, uint64_t index)
{
    Dwarf_Word whole, each;
    if (dwarf_tag(&cursor->type) != DW_TAG_array_type ||
        dwarf_aggregate_size(&cursor->type, &whole) != 0 || !take_type(cursor, cursor->type) ||
        dwarf_aggregate_size(&cursor->type, &each) != 0 || each == 0 || index >= whole / each)
        return false;
    cursor->address += index * each;
    return true;
}

/* Moves *path past it. */
static char *take_name(const char **path)
{
    size_t length = strcspn(*path, ".[");
    *path += length;
    return g_strndup(*path - length, length);
}

static bool take_step(Cursor *cursor, const char **path, GError **error)
{
    if (**path == '[') {
        char *end;
        uint64_t index = g_ascii_strtoull(*path + 1, &end, 10);
        if (end == *path + 1 || *end != ']')
            return fail(error, ERROR_INVALID, "an index must be a number in brackets");
        *path = end + 1;
        return enter_element(cursor, index) ||
               fail(error, ERROR_INVALID, "there is no element [%" PRIu64 "]", index);
    }
    *path += **path == '.';
    g_autofree char *name = take_name(path);
    return enter_member(cursor, name, 0) ||
           fail(error, ERROR_INVALID, "there is no member '%s'", name);
}

static bool follow(Cursor *cursor, const char *path, Datum *datum, GError **error)
{
    while (*path) {
        if (!take_step(cursor, &path, error))
            return false;
    }
    int tag = dwarf_tag(&cursor->type);
    *datum = (Datum){cursor->address, .kind = DATUM_OTHER, .type = cursor->type.addr};
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_array_type)
        datum->kind = tag == DW_TAG_pointer_type ? DATUM_POINTER : DATUM_ARRAY;
    return dwarf_aggregate_size(&cursor->type, &datum->size) == 0 ||
           fail(error, ERROR_INVALID, "its size is not known");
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

bool image_find_datum(const Image *image, const char *path, Datum *datum, GError **error)
{
    g_autofree char *name = take_name(&path);
    Cursor cursor = {.dwarf = dwarf_of(image)};
    Dwarf_Die variable;
    if (!find_entry(cursor.dwarf, DW_TAG_variable, name, has_address, &variable))
        return fail(error, ERROR_INVALID, "there is no variable '%s'", name);
    if (!take_type(&cursor, variable))
        return fail(error, ERROR_INVALID, "the type of '%s' is not described; use -g", name);
    cursor.address = address_of(&variable) + image->offset;
    return follow(&cursor, path, datum, error);
}

bool image_find_member(const Image *image, const Datum *pointer, const char *path, Datum *member,
                       GError **error)
{
    Cursor cursor = {.dwarf = dwarf_of(image)};
    Dwarf_Die type;
    if (!dwarf_die_addr_die(cursor.dwarf, (void *)pointer->type, &type) ||
        !take_type(&cursor, type))
        return fail(error, ERROR_INVALID, "the structure that it belongs to is not described");
    return follow(&cursor, path, member, error);
}

static int compare_symbols(const void *a, const void *b)
{
    return COMPARE(((const DataSymbol *)a)->address, ((const DataSymbol *)b)->address);
}

GArray *image_data_symbols(const Image *image)
{
    GArray *symbols = g_array_new(false, false, sizeof(DataSymbol));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        GElf_Sym entry;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &entry); i++) {
            DataSymbol symbol = {entry.st_value + image->offset, entry.st_size,
                                 elf_strptr(image->elf, header.sh_link, entry.st_name)};
            if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && symbol.size > 0 && symbol.name)
                g_array_append_val(symbols, symbol);
        }
    }
    g_array_sort(symbols, compare_symbols);
    return symbols;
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
