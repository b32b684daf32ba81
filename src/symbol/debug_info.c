/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/debug_info.h"

#include "symbol/elf_section.h"
#include "symbol/line_table.h"
#include "symbol/sites.h"
#include "symbol/sorted.h"

#include <stdio.h>
#include <string.h>

#define LONGEST_HOISTED_CODE 16 /* bytes: a few constants and addresses */

struct DebugInfo {
    Image *image;
    Dwarf *dwarf;
    ScopeIndex *scopes;
    GHashTable *paths; /* whole paths, by the pointer to libdw's name */
    GStringChunk *strings;
};

/* Call it once libdw has unpacked what it can. */
static void check_unpacked(Image *image)
{
    GElf_Shdr header;
    if (elf_find_debug_section(image->debug_elf, "debug_info", &header) &&
        header.sh_flags & SHF_COMPRESSED)
        image->debug_problem = g_strdup_printf(
            "%s has debug information that this libelf cannot unpack; link with -gz=zlib, or run "
            "objcopy --decompress-debug-sections",
            image->path);
}

static void check_split_units(Image *image, const GPtrArray *units)
{
    for (unsigned i = 0; i < units->len && !image->debug_problem; i++) {
        Unit *unit = units->pdata[i];
        if (unit->lacks_dwo)
            image->debug_problem = g_strdup_printf(
                "%s keeps debug information in %s, which is missing or from another build",
                image->path,
                die_string(&unit->skeleton, DW_AT_dwo_name)
                    ?: die_string(&unit->skeleton, DW_AT_GNU_dwo_name) ?: "a .dwo file");
    }
}

DebugInfo *debug_info_open(Image *image)
{
    Dwarf *dwarf = dwarf_begin_elf(image->debug_elf, DWARF_C_READ, NULL);
    check_unpacked(image);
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
    check_split_units(image, scope_index_units(info->scopes));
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

/* Files and lines. */

/* One spelling, and one pointer, for a file that units reach by different relative paths. */
static const char *whole_path(DebugInfo *info, Dwarf_Die *unit, const char *name)
{
    if (!name)
        return NULL;
    const char *known = g_hash_table_lookup(info->paths, name);
    if (known)
        return known;

    const char *directory = die_string(unit, DW_AT_comp_dir);
    if (directory && !g_path_is_absolute(directory))
        directory = NULL;
    bool from_windows = g_ascii_isalpha(name[0]) && name[1] == ':';
    g_autofree char *path = (directory || g_path_is_absolute(name)) && !from_windows
                                ? g_canonicalize_filename(name, directory)
                                : g_strdup(name);
    known = g_string_chunk_insert_const(info->strings, path);
    g_hash_table_insert(info->paths, (void *)name, (void *)known);
    return known;
}

static const char *unit_file(DebugInfo *info, Dwarf_Die *unit, size_t number)
{
    Dwarf_Files *files;
    return dwarf_getsrcfiles(unit, &files, NULL) == 0
               ? whole_path(info, unit, dwarf_filesrc(files, number, NULL, NULL))
               : NULL;
}

/* Unlike dwarf_decl_file(), this allows for DWARF 5's file 0, which Clang uses. */
static const char *file_attribute(DebugInfo *info, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5))
        return NULL;
    return unit_file(info, &unit, number);
}

static GArray *lines_of(DebugInfo *info, Unit *unit)
{
    if (!unit->lines)
        unit->lines = line_table_read(info->image, info->scopes, unit);
    return unit->lines;
}

static const LineRow *row_at(DebugInfo *info, Unit *unit, uint64_t address)
{
    const LineRow *row = LAST_AT_OR_BELOW(lines_of(info, unit), LineRow, address);
    return row && !row->ends_sequence ? row : NULL;
}

/* Functions. */

/* Rust's older symbols call every closure "{{closure}}". DWARF numbers them: "{closure#1}". */
static const char *number_closures(DebugInfo *info, Definition *definition, const char *name)
{
    static const char unnumbered[] = "{{closure}}";
    if (!strstr(name, unnumbered))
        return name;
    g_autofree char *path = g_strconcat(scope_index_qualifier(info->scopes, definition),
                                        dwarf_diename(&definition->die), NULL);
    path[strcspn(path, "<")] = '\0';
    g_autoptr(GString) numbered = g_string_new(name);
    for (const char *at = path; (at = strchr(at, '{')); at++) {
        g_autofree char *part = g_strndup(at, strcspn(at, ":"));
        if (strchr(part, '#') && !g_str_has_prefix(part, "{impl#"))
            g_string_replace(numbered, unnumbered, part, 1);
    }
    return g_string_chunk_insert(info->strings, numbered->str);
}

static const char *name_of(DebugInfo *info, Definition *definition)
{
    const char *symbol = die_linkage_name(&definition->die);
    const char *name = dwarf_diename(&definition->die);
    /* GCC gives no linkage name to a C++ function that other files cannot see. */
    if (!symbol && definition->symbol && (!name || g_str_has_prefix(definition->symbol, "_Z")))
        symbol = definition->symbol;
    if (symbol)
        return number_closures(info, definition, demangle(info->image->demangler, symbol));
    if (!name)
        return "[unnamed]";

    const char *qualifier = scope_index_qualifier(info->scopes, definition);
    if (!*qualifier)
        return name;
    g_autofree char *qualified = g_strconcat(qualifier, name, NULL);
    return g_string_chunk_insert(info->strings, qualified);
}

/*
 * GCC may name the header that declares a function, as it does for memcmp. The first line of the
 * code is then in the file that defines it.
 */
static const char *home_of(DebugInfo *info, Definition *definition)
{
    const char *declared = file_attribute(info, &definition->die, DW_AT_decl_file);
    const Scope *copy = definition->copy;
    if (!copy || !declared || !g_str_has_suffix(declared, ".h"))
        return declared;
    const LineRow *row = row_at(info, copy->unit, copy->entry);
    const char *first = NULL;
    for (; row && row->address == copy->entry && !row->ends_sequence;
         row = row > &g_array_index(copy->unit->lines, LineRow, 0) ? row - 1 : NULL) {
        first = unit_file(info, &copy->unit->skeleton, row->file);
        if (first == declared)
            break;
    }
    return first ?: declared;
}

static const Definition *described(DebugInfo *info, Definition *definition)
{
    if (!definition->name) {
        definition->name = name_of(info, definition);
        definition->home = home_of(info, definition);
    }
    return definition;
}

bool debug_info_frames(DebugInfo *info, uint64_t address, FrameDetail detail, GArray *frames,
                       Frame *position)
{
    address -= info->image->offset;
    const Scope *scope = scope_index_find(info->scopes, address);
    if (!scope)
        return false;
    const LineRow *row = detail == FRAMES_WITH_LINES || !scope->definition
                             ? row_at(info, scope->unit, address)
                             : NULL;
    if (row) {
        position->file = unit_file(info, &scope->unit->skeleton, row->file);
        position->line = row->line;
    }
    if (!scope->definition)
        return false;

    for (Frame frame = *position; scope; scope = scope->caller) {
        const Definition *definition = described(info, scope->definition);
        frame.function = definition->name;
        frame.home = definition->home;
        g_array_append_val(frames, frame);
        if (scope->caller && detail == FRAMES_WITH_LINES) {
            Dwarf_Die call = scope->die;
            frame.file = file_attribute(info, &call, DW_AT_call_file);
            frame.line = die_number(&call, DW_AT_call_line);
        }
    }
    return true;
}

/* From names and lines to addresses. */

/* GCC splits off parts of a function, and may inline them back. A call does not start there. */
static bool is_fragment(const DebugInfo *info, const Scope *scope)
{
    if (scope->caller)
        return scope->caller->definition == scope->definition;
    const Function *function = image_function(info->image, scope->entry + info->image->offset);
    return function && strstr(function->symbol, ".part.");
}

/* The line of the scope's own text that the code at `address` comes from; 0 outside the scope. */
static unsigned line_within(DebugInfo *info, const Scope *scope, uint64_t address)
{
    const Scope *inner = scope_index_find(info->scopes, address);
    if (inner == scope) {
        const LineRow *row = row_at(info, scope->unit, address);
        return row ? row->line : 0;
    }
    while (inner && inner->caller != scope)
        inner = inner->caller;
    if (!inner)
        return 0;
    Dwarf_Die call = inner->die;
    return die_number(&call, DW_AT_call_line);
}

/*
 * Where DWARF gives no entry for an inlined call, its lowest address may be a few instructions that
 * were hoisted out of the caller's loop. An earlier line of the caller then follows them, and the
 * call's next range starts on the same line as they do.
 */
static uint64_t entry_of(DebugInfo *info, const Scope *scope)
{
    Dwarf_Die die = scope->die;
    Dwarf_Addr base, start, end, next_start, next_end;
    if (!scope->caller || dwarf_hasattr(&die, DW_AT_entry_pc))
        return scope->entry;
    ptrdiff_t next = dwarf_ranges(&die, 0, &base, &start, &end);
    if (next <= 0 || dwarf_ranges(&die, next, &base, &next_start, &next_end) <= 0 ||
        end - start > LONGEST_HOISTED_CODE)
        return scope->entry;
    unsigned follower = line_within(info, scope->caller, end);
    bool hoisted = follower > 0 && follower < die_number(&die, DW_AT_call_line) &&
                   line_within(info, scope, start) == line_within(info, scope, next_start);
    return hoisted ? next_start : scope->entry;
}

void debug_info_function_entries(DebugInfo *info, GArray *sites)
{
    const GPtrArray *scopes = scope_index_scopes(info->scopes);
    for (unsigned i = 0; i < scopes->len; i++) {
        const Scope *scope = scopes->pdata[i];
        Site site = {.address = entry_of(info, scope) + info->image->offset};
        if (!scope->definition || is_fragment(info, scope) ||
            !image_section(info->image, site.address))
            continue;
        site.function = described(info, scope->definition)->name;
        g_array_append_val(sites, site);
    }
}

/* Of the functions at an address, the one whose text holds that line: it starts nearest above. */
static const Scope *scope_of_line(DebugInfo *info, const Scope *scope, const char *file,
                                  unsigned line)
{
    const Scope *best = scope;
    uint64_t best_start = 0;
    for (; scope && scope->definition; scope = scope->caller) {
        uint64_t start = die_number(&scope->definition->die, DW_AT_decl_line);
        if (start > best_start && start <= line &&
            described(info, scope->definition)->home == file) {
            best = scope;
            best_start = start;
        }
    }
    return best;
}

/* Returns whether that is the wanted line. */
static bool note_line(LineSearch *search, const char *file, unsigned line)
{
    bool nearer = line >= search->line && (!search->next_line || line < search->next_line);
    if (!file || (search->file_seen && !nearer) || !path_ends_in(file, search->file))
        return false;
    search->file_seen = true;
    if (nearer && line > search->line)
        search->next_line = line;
    return line == search->line;
}

/* A table of the lowest address, by Scope. */
static GHashTable *starts_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void keep_lowest(GHashTable *starts, const Scope *scope, uint64_t address)
{
    const uint64_t *known = g_hash_table_lookup(starts, scope);
    if (scope && (!known || address < *known))
        g_hash_table_insert(starts, (void *)scope, g_memdup2(&address, sizeof address));
}

/* The rows of the wanted line go into `statements` if they start one, and else into `others`. */
static void search_rows(DebugInfo *info, Unit *unit, LineSearch *search, GHashTable *statements,
                        GHashTable *others)
{
    const GArray *rows = lines_of(info, unit);
    for (unsigned i = 0; i < rows->len; i++) {
        const LineRow *row = &g_array_index(rows, LineRow, i);
        const LineRow *shown = row->ends_sequence ? NULL : row_at(info, unit, row->address);
        const char *file = unit_file(info, &unit->skeleton, row->file);
        if (!shown || !(row->is_statement || row == shown) || !note_line(search, file, row->line))
            continue;
        const Scope *scope =
            scope_of_line(info, scope_index_find(info->scopes, row->address), file, row->line);
        if (row->is_statement)
            keep_lowest(statements, scope, row->address);
        else if (scope)
            keep_lowest(others, scope,
                        row->address < scope->entry ? row->address
                                                    : MAX(row->address, entry_of(info, scope)));
    }
}

static gboolean has_definition(void *scope, G_GNUC_UNUSED void *address, void *definition)
{
    return ((const Scope *)scope)->definition == definition;
}

/*
 * A line that continues a statement starts none, and GCC's LTO loses the marks in some copies of a
 * function. Other code with that line number has only been moved there.
 */
static void add_unmarked_starts(GHashTable *starts, GHashTable *others)
{
    bool none_marked = g_hash_table_size(starts) == 0;
    GHashTableIter iterator;
    void *scope, *address;
    g_hash_table_iter_init(&iterator, others);
    while (g_hash_table_iter_next(&iterator, &scope, &address))
        if (!g_hash_table_contains(starts, scope) &&
            (none_marked ||
             g_hash_table_find(starts, has_definition, ((Scope *)scope)->definition)))
            keep_lowest(starts, scope, *(uint64_t *)address);
}

void debug_info_find_line(DebugInfo *info, LineSearch *search)
{
    g_autoptr(GHashTable) starts = starts_new();
    g_autoptr(GHashTable) others = starts_new();
    const GPtrArray *units = scope_index_units(info->scopes);
    for (unsigned i = 0; i < units->len; i++)
        search_rows(info, units->pdata[i], search, starts, others);
    /* Clang gives no row to a line that is only an inlined call. */
    const GPtrArray *scopes = scope_index_scopes(info->scopes);
    for (unsigned i = 0; i < scopes->len; i++) {
        Scope *call = scopes->pdata[i];
        if (call->caller && note_line(search, file_attribute(info, &call->die, DW_AT_call_file),
                                      die_number(&call->die, DW_AT_call_line)))
            keep_lowest(starts, call->caller, entry_of(info, call));
    }
    add_unmarked_starts(starts, others);

    GHashTableIter iterator;
    void *key, *address;
    g_hash_table_iter_init(&iterator, starts);
    while (g_hash_table_iter_next(&iterator, &key, &address)) {
        const Scope *scope = key;
        Site site = {.address = *(const uint64_t *)address + info->image->offset};
        const Function *function = image_function(info->image, site.address);
        if (!function)
            continue;
        site.function = scope->definition ? described(info, scope->definition)->name
                                          : demangle(info->image->demangler, function->symbol);
        g_array_append_val(search->sites, site);
    }
}
