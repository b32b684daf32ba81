/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two function reports side by side. A diff borrows from both. */
#pragma once

#include "report/render.h"

/* The chance that two captures of the same firmware show any change as beyond the noise. */
#define DIFF_FALSE_ALARM 0.01

typedef struct {
    const char *name;
    const char *file; /* NULL when unknown */
    Share old, new;
    double change; /* in percentage points */
    double noise;  /* the largest change that chance explains, given the number of rows */
    bool asleep;   /* mostly, so that growth is no regression */
} DiffRow;

typedef struct {
    const Summary *old, *new;
    GArray *rows; /* DiffRow: those beyond the noise first, then by falling size of change */
} Diff;

Diff *diff_new(const Report *old, const Report *new);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

static inline const DiffRow *diff_row(const Diff *diff, unsigned index)
{
    return &g_array_index(diff->rows, DiffRow, index);
}

bool diff_row_significant(const DiffRow *row);

/* Whether it grew by more than `points`, and beyond the noise. */
bool diff_row_regressed(const DiffRow *row, double points);

void render_diff_text(GString *out, const Diff *diff, const TextStyle *style);

/* Release it with json_decref(). */
json_t *render_diff_json(const Diff *diff, unsigned top);
