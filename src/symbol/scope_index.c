/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/scope_index.h"

#include "symbol/sorted.h"

#include <stdio.h>
#include <string.h>

/* A bound on what a damaged file can make us build. */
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
    GHashTable *lambdas;     /* how many have been seen, by qualifier, in the present unit */
    GStringChunk *strings;
};

/* Where the walk is. */
typedef struct {
    Unit *unit;
    const Scope *function; /* the innermost that has code, or NULL */
    const char *qualifier;
    Dwarf_Die around; /* the function around this, if `qualifier` does not name it yet */
    unsigned depth;
} Position;

static Definition *definition_of(ScopeIndex *index, Dwarf_Die *die)
{
    const void *origin = die_origin(*die).addr;
    Definition *definition = g_hash_table_lookup(index->definitions, origin);
    if (!definition) {
        definition = g_new(Definition, 1);
        *definition = (Definition){.die = *die, .origin = origin};
        g_hash_table_insert(index->definitions, (void *)origin, definition);
    }
    return definition;
}

static bool is_symbol_at_zero(const Image *image, const char *name)
{
    for (unsigned i = 0; i < image->code_symbols->len; i++) {
        const Function *symbol = &g_array_index(image->code_symbols, Function, i);
        if (symbol->address != image->offset)
            break;
        if (strstr(symbol->symbol, name)) /* the symbol may be mangled, or a clone's */
            return true;
    }
    return false;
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
    const char *name = die_linkage_name(die) ?: dwarf_diename(die);
    if (function && function->size == range->end)
        return tag == DW_TAG_subprogram && name && !is_symbol_at_zero(index->image, name);
    return !at->unit->is_assembly;
}

static Scope *add_scope(ScopeIndex *index, Dwarf_Die *die, const Position *at, uint64_t address)
{
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){.die = *die, .unit = at->unit};
    if (dwarf_entrypc(die, &scope->entry) != 0 || scope->entry == 0)
        scope->entry = address;
    g_ptr_array_add(index->scopes, scope);
    if (at->depth > 0)
        scope->definition = definition_of(index, die);
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        scope->caller = at->function;
    return scope;
}

static void note_copy(const Image *image, const Scope *scope)
{
    const Function *function = image_function(image, scope->entry + image->offset);
    if (function && !scope->definition->symbol) {
        scope->definition->symbol = function->symbol;
        scope->definition->copy = scope;
    }
}

/* Returns NULL if the DIE has no code in the image. */
static const Scope *add_ranges(ScopeIndex *index, Dwarf_Die *die, const Position *at)
{
    Scope *scope = NULL;
    Dwarf_Addr base;
    Range range = {.depth = at->depth};
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(die, next, &base, &range.address, &range.end)) > 0;) {
        if (is_discarded(index, die, at, &range) || range.end <= range.address)
            continue;
        if (!scope)
            scope = add_scope(index, die, at, range.address);
        if (dwarf_tag(die) == DW_TAG_subprogram && scope->definition)
            note_copy(index->image, scope);
        range.scope = scope;
        g_array_append_val(index->ranges, range);
    }
    return scope;
}

static const char *qualify(ScopeIndex *index, const char *outer, const char *name)
{
    if (strlen(outer) + strlen(name) > MAX_QUALIFIER_LENGTH)
        return outer;
    g_autofree char *qualifier = g_strconcat(outer, name, "::", NULL);
    return g_string_chunk_insert_const(index->strings, qualifier);
}

static const char *qualifier_of(const ScopeIndex *index, const void *origin)
{
    return g_hash_table_lookup(index->qualifiers, origin) ?: "";
}

static const char *qualify_by_function(ScopeIndex *index, Dwarf_Die *function)
{
    const char *symbol = die_linkage_name(function);
    if (symbol)
        return qualify(index, "", demangle(index->image->demangler, symbol));
    return qualify(index, qualifier_of(index, die_origin(*function).addr),
                   dwarf_diename(function) ?: "{unnamed}");
}

static bool is_lambda(Dwarf_Die *type)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (type, &child) {
        if (g_str_has_prefix(dwarf_diename(&child) ?: "", "operator()"))
            return true;
    }
    return false;
}

/* Lambdas are numbered within their scope, so that a name outlasts edits that move its line. */
static const char *qualify_by_type(ScopeIndex *index, const char *outer, Dwarf_Die *die)
{
    Dwarf_Die full = die_full_type(*die);
    if (dwarf_diename(&full))
        return qualify(index, outer, dwarf_diename(&full));
    if (dwarf_tag(die) == DW_TAG_namespace)
        return qualify(index, outer, "(anonymous namespace)");
    if (!is_lambda(die))
        return qualify(index, outer, "{unnamed type}");
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(index->lambdas, outer)) + 1;
    g_hash_table_insert(index->lambdas, (void *)outer, GUINT_TO_POINTER(number));
    g_autofree char *name = g_strdup_printf("{lambda#%u}", number);
    return qualify(index, outer, name);
}

/* Indexes one DIE, and moves `at` inside it. Returns whether there can be code in there. */
static bool enter(ScopeIndex *index, Dwarf_Die *die, Position *at)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (at->around.addr)
            at->qualifier = qualify_by_function(index, &at->around);
        at->around.addr = NULL;
        at->qualifier = qualify_by_type(index, at->qualifier, die);
        return true;
    case DW_TAG_subprogram:
        if (*at->qualifier && (!dwarf_hasattr(die, DW_AT_linkage_name) ||
                               g_str_has_prefix(dwarf_diename(die) ?: "", "{")))
            g_hash_table_insert(index->qualifiers, die->addr, (void *)at->qualifier);
        at->function = add_ranges(index, die, at);
        at->around = *die;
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
    if (++at.depth > MAX_DIE_NESTING || dwarf_child(parent, &child) != 0)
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
    g_clear_pointer(&unit->lines, g_array_unref);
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
        .definitions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .lambdas = g_hash_table_new(NULL, NULL),
        .qualifiers = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(BUFSIZ),
    };

    for (UnitIterator next = {0}; next_unit(dwarf, &next);) {
        Unit *unit = g_new(Unit, 1);
        *unit = (Unit){
            .die = next.die,
            .skeleton = next.skeleton,
            .lacks_dwo = next.lacks_dwo,
            .is_assembly = dwarf_srclang(&next.die) == DW_LANG_Mips_Assembler,
        };
        g_ptr_array_add(index->units, unit);
        g_hash_table_remove_all(index->lambdas);
        Position at = {.unit = unit, .qualifier = ""};
        add_ranges(index, &unit->skeleton, &at);
        /*
         * An assembler describes each alias as a function, and a weak one then lands on the code
         * that overrides it. The symbol table has the better names.
         */
        if (!unit->is_assembly)
            walk_children(index, &unit->die, at);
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
    g_hash_table_unref(index->lambdas);
    g_string_chunk_free(index->strings);
    g_free(index);
}

const GPtrArray *scope_index_units(const ScopeIndex *index)
{
    return index->units;
}

const GPtrArray *scope_index_scopes(const ScopeIndex *index)
{
    return index->scopes;
}

const Scope *scope_index_find(const ScopeIndex *index, uint64_t address)
{
    const Range *range = innermost_around(LAST_AT_OR_BELOW(index->ranges, Range, address), address);
    return range ? range->scope : NULL;
}

const char *scope_index_qualifier(const ScopeIndex *index, const Definition *definition)
{
    return qualifier_of(index, definition->origin);
}
