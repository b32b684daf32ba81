/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/debug_info.h"

#include "symbol/scope_index.h"

#include <dwarf.h>
#include <stdio.h>

struct DebugInfo {
    Image *image;
    Dwarf *dwarf;
    ScopeIndex *scopes;
    GHashTable *paths; /* whole paths, by the pointer to libdw's name */
    GStringChunk *strings;
};

DebugInfo *debug_info_open(Image *image)
{
    Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    DebugInfo *info = g_new(DebugInfo, 1);
    *info = (DebugInfo){
        .image = image,
        .dwarf = dwarf,
        .scopes = scope_index_new(dwarf, image),
        .paths = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(BUFSIZ),
    };
    return info;
}

void debug_info_free(DebugInfo *info)
{
    if (!info)
        return;
    scope_index_free(info->scopes);
    g_hash_table_unref(info->paths);
    g_string_chunk_free(info->strings);
    dwarf_end(info->dwarf);
    g_free(info);
}

Dwarf *debug_info_dwarf(const DebugInfo *info)
{
    return info->dwarf;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* 0 if it is missing. */
static unsigned number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

/* One spelling, and one pointer, for a file that units reach by different relative paths. */
static const char *whole_path(DebugInfo *info, Dwarf_Die *unit, const char *name)
{
    if (!name)
        return NULL;
    const char *known = g_hash_table_lookup(info->paths, name);
    if (known)
        return known;

    const char *directory = string_attribute(unit, DW_AT_comp_dir);
    bool from_windows = g_ascii_isalpha(name[0]) && name[1] == ':';
    bool resolvable = g_path_is_absolute(name) || (directory && g_path_is_absolute(directory));
    g_autofree char *path =
        resolvable && !from_windows ? g_canonicalize_filename(name, directory) : g_strdup(name);
    known = g_string_chunk_insert_const(info->strings, path);
    g_hash_table_insert(info->paths, (void *)name, (void *)known);
    return known;
}

/* Unlike dwarf_decl_file(), this allows for DWARF 5's file 0, which Clang uses. */
static const char *file_attribute(DebugInfo *info, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return whole_path(info, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static const char *name_of(DebugInfo *info, Definition *definition)
{
    const char *symbol = string_attribute(&definition->die, DW_AT_linkage_name);
    if (!symbol)
        symbol = string_attribute(&definition->die, DW_AT_MIPS_linkage_name);
    const char *name = string_attribute(&definition->die, DW_AT_name);
    /* GCC gives no linkage name to a C++ function that other files cannot see. */
    if (!symbol && definition->symbol && (!name || g_str_has_prefix(definition->symbol, "_Z")))
        symbol = definition->symbol;
    if (symbol)
        return demangle(info->image->demangler, symbol);
    if (!name)
        return "[unnamed]";

    const char *qualifier = scope_index_qualifier(info->scopes, definition);
    if (!*qualifier)
        return name;
    g_autofree char *qualified = g_strconcat(qualifier, name, NULL);
    return g_string_chunk_insert(info->strings, qualified);
}

static const Definition *described(DebugInfo *info, Definition *definition)
{
    if (!definition->name) {
        definition->name = name_of(info, definition);
        definition->home = file_attribute(info, &definition->die, DW_AT_decl_file);
    }
    return definition;
}

static void read_row(DebugInfo *info, Unit *unit, Dwarf_Line *row, Frame *position)
{
    int line;
    position->file = whole_path(info, &unit->die, dwarf_linesrc(row, NULL, NULL));
    position->line = dwarf_lineno(row, &line) == 0 ? MAX(line, 0) : 0;
}

/* The line on which the next function in the same source file starts. */
static unsigned line_after(DebugInfo *info, const Scope *scope, unsigned first_line)
{
    unsigned next = UINT_MAX;
    for (unsigned i = 0; i < scope->unit->definitions->len; i++) {
        Definition *other = g_ptr_array_index(scope->unit->definitions, i);
        unsigned line = number_attribute(&other->die, DW_AT_decl_line);
        if (line > first_line && described(info, other)->home == scope->definition->home)
            next = MIN(next, line);
    }
    return next;
}

/*
 * libdw sorts a unit's rows into one table, so near address 0 those of dropped functions lie among
 * the real ones. Only rows that point into the text of the scope's own function count there.
 */
static void find_line_among_discarded(DebugInfo *info, const Scope *scope, uint64_t address,
                                      Frame *position)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(&scope->unit->die, &rows, &count) != 0)
        return;
    const char *home = described(info, scope->definition)->home;
    unsigned first = number_attribute(&scope->definition->die, DW_AT_decl_line);
    unsigned after = line_after(info, scope, first);

    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr row_address;
        if (dwarf_lineaddr(row, &row_address) != 0 || row_address > address)
            break;
        Frame candidate = {0};
        read_row(info, scope->unit, row, &candidate);
        if (candidate.file == home && candidate.line >= first && candidate.line < after)
            *position = candidate;
    }
}

static void find_line(DebugInfo *info, const Scope *scope, uint64_t address, Frame *position)
{
    if (address <= scope->unit->discarded_size && scope->unit->discarded_size &&
        scope->definition) {
        find_line_among_discarded(info, scope, address, position);
        return;
    }
    Dwarf_Line *row = dwarf_getsrc_die(&scope->unit->die, address);
    if (row)
        read_row(info, scope->unit, row, position);
}

bool debug_info_frames(DebugInfo *info, uint64_t address, FrameDetail detail, GArray *frames,
                       Frame *position)
{
    address -= info->image->offset;
    const Scope *scope = scope_index_find(info->scopes, address);
    if (!scope)
        return false;
    /* An assembler describes each alias, with no source; the symbol table has the better name. */
    bool has_function = scope->definition && !scope->unit->is_assembly;
    if (detail == FRAMES_WITH_LINES || !has_function)
        find_line(info, scope, address, position);
    if (!has_function)
        return false;

    for (Frame frame = *position; scope; scope = scope->caller) {
        const Definition *definition = described(info, scope->definition);
        frame.function = definition->name;
        frame.home = definition->home;
        g_array_append_val(frames, frame);
        if (scope->caller && detail == FRAMES_WITH_LINES) {
            Dwarf_Die call = scope->die;
            frame.file = file_attribute(info, &call, DW_AT_call_file);
            frame.line = number_attribute(&call, DW_AT_call_line);
        }
    }
    return true;
}
