/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A unit's line table. libdw sorts the rows of all sequences into one list, where those of code
 * that the linker dropped, and those at the very end of a sequence, pass for rows of other
 * functions. So this runs the line program itself (DWARF 5, section 6.2).
 */
#pragma once

#include "symbol/scope_index.h"

typedef struct {
    uint64_t address; /* the file's own, without the image's offset */
    unsigned file;    /* an index for dwarf_filesrc() */
    unsigned line;
    bool is_statement;
    bool ends_sequence; /* no code is described from here to the next row */
} LineRow;

/* The LineRows of the code that was linked, by address. As many as can be read. */
GArray *line_table_read(const Image *image, const ScopeIndex *scopes, Unit *unit);
