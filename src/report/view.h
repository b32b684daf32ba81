/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A view says which rows a sample belongs to. A new one is a function and a row in views.c. */
#pragma once

#include "report/report.h"
#include "symbol/disassembly.h"

/* What views work with while one report is built. */
typedef struct {
    const Profile *profile;
    Symbols *symbols;
    Disassembly *disassembly; /* if the view's prepare() made one */
    GHashTable *blocks;       /* likewise */
    GStringChunk *strings;    /* the report's */
    GArray *places;           /* the answer so far */
} Lookup;

/* Places with the same name, file and address are one row. Set one of the two locate functions. */
struct View {
    const char *name;
    const char *heading;
    bool has_totals;   /* callers and the hosts of inlined code count towards a total */
    bool has_calls;    /* rows have their callers and callees */
    bool shows_cycles; /* in text */
    bool shows_calls;  /* its rows are functions */

    bool (*prepare)(Lookup *lookup, GError **error); /* optional */

    /* Appends the Places of an address, innermost first: at least one. */
    void (*locate_address)(Lookup *lookup, uint64_t address);

    /* Names the row of a sample by its context. */
    const char *(*locate_sample)(Lookup *lookup, const SampleKey *key);
};

const View *view_find(const char *name, GError **error);

/* A string that lives as long as the report. */
const char *lookup_printf(Lookup *lookup, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends the row for an address outside all functions. */
void locate_region(Lookup *lookup, uint64_t address);

/* The row of a sample in the view by task; NULL if its task was not measured. */
const char *task_row_name(const SampleKey *key);

/* The part after the last slash or backslash: firmware is often built on Windows. */
const char *file_basename(const char *path);

/* In block_view.c. */
bool prepare_blocks(Lookup *lookup, GError **error);
void locate_block(Lookup *lookup, uint64_t address);
