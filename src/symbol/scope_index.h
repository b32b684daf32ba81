/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which unit, function and inlined calls lie at an address. One walk over the DWARF builds it:
 * libdw's own search needs .debug_aranges, which Clang leaves out, and scans a whole unit for each
 * address. Addresses here are the file's own, without the image's offset.
 */
#pragma once

#include "symbol/die.h"
#include "symbol/image.h"

typedef struct {
    Dwarf_Die die, skeleton; /* as in UnitIterator */
    bool lacks_dwo;
    bool is_assembly;
    GArray *lines; /* LineRow; for the index's user to fill */
} Unit;

/* A function of the source, shared by its clones and its inlined copies. */
typedef struct {
    Dwarf_Die die;            /* of any one of them */
    const void *origin;       /* identifies the DIE that declares it */
    const char *symbol;       /* of a copy that was not inlined, or NULL */
    const struct Scope *copy; /* that copy */
    const char *name;         /* this and `home` are for the index's user to fill */
    const char *home;
} Definition;

/* A unit, a function or an inlined call. */
typedef struct Scope {
    Dwarf_Die die;
    Unit *unit;
    Definition *definition;     /* NULL for a unit */
    uint64_t entry;             /* where its code starts to run */
    const struct Scope *caller; /* what it was inlined into, or NULL */
} Scope;

typedef struct ScopeIndex ScopeIndex;

ScopeIndex *scope_index_new(Dwarf *dwarf, const Image *image);
void scope_index_free(ScopeIndex *index);

const GPtrArray *scope_index_units(const ScopeIndex *index);
const GPtrArray *scope_index_scopes(const ScopeIndex *index);

/* The innermost scope, or NULL. */
const Scope *scope_index_find(const ScopeIndex *index, uint64_t address);

/*
 * The namespaces, classes and functions around a closure, or a function that has no linkage name,
 * as in "a::b::"; or "".
 */
const char *scope_index_qualifier(const ScopeIndex *index, const Definition *definition);
