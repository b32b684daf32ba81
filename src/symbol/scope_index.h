/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which unit, function and inlined calls lie at an address. One walk over the DWARF builds it:
 * libdw's own search needs .debug_aranges, which Clang leaves out, and scans a whole unit for each
 * address. Addresses here are the file's own, without the image's offset.
 */
#pragma once

#include "symbol/image.h"

#include <elfutils/libdw.h>

typedef struct {
    Dwarf_Die die;
    bool is_assembly;
    uint64_t discarded_size; /* of the longest function that the linker dropped and left at 0 */
    GPtrArray *definitions;  /* Definition: the functions that its code comes from */
} Unit;

/* A function of the source, shared by its clones and its inlined copies. */
typedef struct {
    Dwarf_Die die;      /* of any one of them */
    const void *origin; /* identifies the DIE that declares it */
    const char *symbol; /* of a copy that was not inlined, or NULL */
    const char *name;   /* this and `home` are for the index's user to fill */
    const char *home;
} Definition;

/* A unit, a function or an inlined call. */
typedef struct Scope {
    Dwarf_Die die;
    Unit *unit;
    Definition *definition;     /* NULL for a unit */
    const struct Scope *caller; /* what it was inlined into, or NULL */
} Scope;

typedef struct ScopeIndex ScopeIndex;

ScopeIndex *scope_index_new(Dwarf *dwarf, const Image *image);
void scope_index_free(ScopeIndex *index);

/* The innermost scope, or NULL. */
const Scope *scope_index_find(const ScopeIndex *index, uint64_t address);

/* The namespaces and classes around a function that has no linkage name, as in "a::b::"; or "". */
const char *scope_index_qualifier(const ScopeIndex *index, const Definition *definition);
