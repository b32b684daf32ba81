/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/scope_index.h"

#include "symbol/sorted.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

/* Bounds on what a damaged file can make us follow. */
#define MAX_NESTING 256
#define MAX_ORIGIN_HOPS 8
#define MAX_QUALIFIER_LENGTH 1024

/* Linkers point the debug information of code that they dropped at 0, or in range lists at 1. */
#define LAST_DISCARDED_ADDRESS 1

typedef struct Range {
    uint64_t address, end;
    unsigned depth;
    const Scope *scope;
    const struct Range *enclosing;
} Range;

struct ScopeIndex {
    const Image *image;
    GPtrArray *units;
    GPtrArray *scopes;
    GArray *ranges;          /* Range, by address and then from the outside in */
    GHashTable *definitions; /* by origin */
    GHashTable *qualifiers;  /* by origin */
    GStringChunk *strings;
};

/* Where the walk is. */
typedef struct {
    Unit *unit;
    const Scope *function; /* the innermost that has code, or NULL */
    const char *qualifier;
    unsigned depth;
} Position;

static const void *origin_of(Dwarf_Die die)
{
    for (unsigned hops = 0; hops < MAX_ORIGIN_HOPS; hops++) {
        Dwarf_Attribute link;
        Dwarf_Die next;
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
             !dwarf_attr(&die, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &next))
            break;
        die = next;
    }
    return die.addr;
}

static Definition *definition_of(ScopeIndex *index, Dwarf_Die *die, Unit *unit)
{
    const void *origin = origin_of(*die);
    Definition *definition = g_hash_table_lookup(index->definitions, origin);
    if (!definition) {
        definition = g_new(Definition, 1);
        *definition = (Definition){.die = *die, .origin = origin};
        g_hash_table_insert(index->definitions, (void *)origin, definition);
        g_ptr_array_add(unit->definitions, definition);
    }
    return definition;
}

/* Firmware may have real code at 0, where the dropped code seems to be: the symbols know which. */
static bool is_discarded(const ScopeIndex *index, Dwarf_Die *die, const Position *at,
                         const Range *range)
{
    if (range->address > LAST_DISCARDED_ADDRESS)
        return false;
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_inlined_subroutine)
        return !at->function;
    const Function *function = image_function(index->image, index->image->offset);
    if (function && function->size == range->end)
        return false;
    return tag == DW_TAG_subprogram || !at->unit->is_assembly;
}

static Scope *add_scope(ScopeIndex *index, Dwarf_Die *die, const Position *at)
{
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){.die = *die, .unit = at->unit};
    g_ptr_array_add(index->scopes, scope);
    if (at->depth > 0)
        scope->definition = definition_of(index, die, at->unit);
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        scope->caller = at->function;
    return scope;
}

static void note_symbol(const Image *image, Definition *definition, uint64_t address)
{
    const Function *function = image_function(image, address + image->offset);
    if (function && !definition->symbol)
        definition->symbol = function->symbol;
}

/* Returns NULL if the DIE has no code in the image. */
static const Scope *add_ranges(ScopeIndex *index, Dwarf_Die *die, const Position *at)
{
    Scope *scope = NULL;
    Dwarf_Addr base;
    Range range = {.depth = at->depth};
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(die, next, &base, &range.address, &range.end)) > 0;) {
        if (is_discarded(index, die, at, &range)) {
            at->unit->discarded_size = MAX(at->unit->discarded_size, range.end);
            if (at->depth > 0)
                definition_of(index, die, at->unit);
            continue;
        }
        if (range.end <= range.address)
            continue;
        if (!scope)
            scope = add_scope(index, die, at);
        if (dwarf_tag(die) == DW_TAG_subprogram && scope->definition)
            note_symbol(index->image, scope->definition, range.address);
        range.scope = scope;
        g_array_append_val(index->ranges, range);
    }
    return scope;
}

static const char *qualify(ScopeIndex *index, const char *outer, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name)
        name = dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    if (strlen(outer) + strlen(name) > MAX_QUALIFIER_LENGTH)
        return outer;
    g_autofree char *qualifier = g_strconcat(outer, name, "::", NULL);
    return g_string_chunk_insert_const(index->strings, qualifier);
}

/* Indexes one DIE, and moves `at` inside it. Returns whether there can be code in there. */
static bool enter(ScopeIndex *index, Dwarf_Die *die, Position *at)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        at->qualifier = qualify(index, at->qualifier, die);
        return true;
    case DW_TAG_subprogram:
        if (*at->qualifier && !dwarf_hasattr(die, DW_AT_linkage_name))
            g_hash_table_insert(index->qualifiers, die->addr, (void *)at->qualifier);
        at->function = add_ranges(index, die, at);
        return true; /* even without code of its own, it may hold a lambda that has some */
    case DW_TAG_inlined_subroutine:
        at->function = at->function ? add_ranges(index, die, at) : NULL;
        return at->function != NULL;
    case DW_TAG_lexical_block:
    case DW_TAG_enumeration_type: /* Rust's have methods */
        return true;
    default:
        return false;
    }
}

static void walk_children(ScopeIndex *index, Dwarf_Die *parent, Position at)
{
    Dwarf_Die child;
    if (++at.depth > MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        Position inside = at;
        if (enter(index, &child, &inside))
            walk_children(index, &child, inside);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static int compare_ranges(const void *left, const void *right)
{
    const Range *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->depth, b->depth);
}

static const Range *innermost_around(const Range *range, uint64_t address)
{
    while (range && range->end <= address)
        range = range->enclosing;
    return range;
}

static void link_ranges(GArray *ranges)
{
    g_array_sort(ranges, compare_ranges);
    for (unsigned i = 1; i < ranges->len; i++) {
        Range *range = &g_array_index(ranges, Range, i);
        range->enclosing = innermost_around(range - 1, range->address);
    }
}

static void unit_free(void *data)
{
    Unit *unit = data;
    g_ptr_array_unref(unit->definitions);
    g_free(unit);
}

ScopeIndex *scope_index_new(Dwarf *dwarf, const Image *image)
{
    ScopeIndex *index = g_new(ScopeIndex, 1);
    *index = (ScopeIndex){
        .image = image,
        .units = g_ptr_array_new_with_free_func(unit_free),
        .scopes = g_ptr_array_new_with_free_func(g_free),
        .ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
        .definitions = g_hash_table_new(NULL, NULL),
        .qualifiers = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(BUFSIZ),
    };

    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        if (!die.addr) /* a version that libdw does not know */
            continue;
        Unit *unit = g_new(Unit, 1);
        *unit = (Unit){
            .die = die,
            .is_assembly = dwarf_srclang(&die) == DW_LANG_Mips_Assembler,
            .definitions = g_ptr_array_new_with_free_func(g_free),
        };
        g_ptr_array_add(index->units, unit);
        Position at = {.unit = unit, .qualifier = ""};
        add_ranges(index, &die, &at);
        walk_children(index, &die, at);
    }
    link_ranges(index->ranges);
    return index;
}

void scope_index_free(ScopeIndex *index)
{
    g_ptr_array_unref(index->units);
    g_ptr_array_unref(index->scopes);
    g_array_unref(index->ranges);
    g_hash_table_unref(index->definitions);
    g_hash_table_unref(index->qualifiers);
    g_string_chunk_free(index->strings);
    g_free(index);
}

const Scope *scope_index_find(const ScopeIndex *index, uint64_t address)
{
    const Range *range = innermost_around(LAST_AT_OR_BELOW(index->ranges, Range, address), address);
    return range ? range->scope : NULL;
}

const char *scope_index_qualifier(const ScopeIndex *index, const Definition *definition)
{
    const char *qualifier = g_hash_table_lookup(index->qualifiers, definition->origin);
    return qualifier ? qualifier : "";
}
