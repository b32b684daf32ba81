/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports as text and as JSON. */
#pragma once

#include "report/report.h"

#include <jansson.h>

#define ALL_ROWS 0
#define DEFAULT_TOP_ROWS 25

/* All zero gives plain text of every row. */
typedef struct {
    unsigned top;     /* most rows to show, or ALL_ROWS */
    unsigned width;   /* columns at which to cut lines; 0 for none */
    unsigned columns; /* of the terminal, to which names are shortened; 0 keeps them whole */
    bool terminal;    /* colours and bars */
} TextStyle;

static inline unsigned rows_to_show(unsigned rows, unsigned top)
{
    return top == ALL_ROWS ? rows : MIN(rows, top);
}

/* Appends the header alone: a few lines, the first of which gives the CPU load where known. */
void render_summary(GString *out, const Summary *summary, const TextStyle *style);

/* Its first line, if there is a selection; and its last lines, of gaps, work, calls and stacks. */
void render_selection(GString *out, const Summary *summary, const TextStyle *style);
void render_notes(GString *out, const Summary *summary, const TextStyle *style);

/* Appends a blank line and the table. */
void render_rows(GString *out, const Report *report, const TextStyle *style);

/* Appends both. */
void render_text(GString *out, const Report *report, const TextStyle *style);

/* The object that `--json` prints. Release it with json_decref(). */
json_t *render_json(const Report *report, unsigned top);

/* Its parts, each a new reference. NULL and NAN become null, and text is made printable. */
json_t *json_summary(const Summary *summary);
json_t *json_text(const char *text);
json_t *json_measure(double value);

/* Adds any warnings about the names, as "warnings". */
void add_warnings(json_t *object, const Profile *profile, const Symbols *symbols);

/* Appends `json`, indented, and a newline. */
void append_json(GString *out, const json_t *json);
