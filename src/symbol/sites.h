/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From what a user types to the code that it names. */
#pragma once

#include "symbol/symbols.h"

typedef struct {
    uint64_t address;
    const char *function; /* as in a Frame; NULL outside all functions */
} Site;

/*
 * Returns one or more Sites, by address and each address once. `where` is one of these:
 * - An address. It is kept as it is, with any Thumb bit.
 * - A function, for the entry of each copy: clones, inlined calls and namesakes in other files too.
 *   It may be a symbol, an alias or a label, or a name without namespaces, parameters or template
 *   arguments. If some function has exactly that name, those that only end in it are left out.
 * - FILE:LINE, for the start of that line in each copy. FILE is the end of a path.
 */
GArray *symbols_find_sites(Symbols *symbols, const char *where, GError **error);

/* Whether `wanted` is a Frame's `function`, or that without its scopes or its signature. */
bool function_name_matches(const char *name, const char *wanted);

/* Whether `end` is `path`, or its last parts. Either kind of slash will do. */
bool path_ends_in(const char *path, const char *end);
