/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether firmware got faster or slower, and in which functions. */
#pragma once

#include "report/noise.h"
#include "report/render.h"

typedef struct {
    const char *path;
    const Profile *profile;
    Symbols *symbols;
} DiffInput;

typedef enum {
    VERDICT_SAME,
    VERDICT_FASTER,
    VERDICT_SLOWER,
    VERDICT_NEVER_IDLE,   /* and no unit of work: shares are the same at any speed */
    VERDICT_LOAD_UNKNOWN, /* and no unit of work */
} Verdict;

typedef struct {
    const char *name;
    const char *file; /* NULL when unknown */
    Share shares[SIDES];
    Change change;
    bool asleep;  /* the row of sleep and the idle task */
    bool is_work; /* so growth is a regression */
} DiffRow;

typedef struct {
    Change change;
    double percent, percent_noise; /* the change, as a part of the old figure */
} DiffTotal;

typedef struct {
    Summary summary;
    WorkUnit unit;
    Profile *busy;  /* with all that is no work, or is not selected, as one kind of sleep */
    Report *report; /* of `busy` */
} DiffSide;

/* Figures are seconds for each unit of work, or without a unit, percent of the run time. */
typedef struct {
    DiffSide sides[SIDES];
    const char *unit;    /* or NULL */
    const char *counter; /* a variable that could be the unit, or NULL */
    bool selected;
    Verdict verdict;
    DiffTotal work;
    DiffTotal pass; /* its length with any sleep, if `passes_sleep` */
    bool passes_sleep;
    GArray *rows; /* DiffRow: those beyond the noise first, then by falling size of change */
} Diff;

/* Borrows from the inputs. Without `query->per` the unit is the pass, if both have passes. */
Diff *diff_new(const DiffInput inputs[SIDES], const Query *query, GError **error);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

static inline const DiffRow *diff_row(const Diff *diff, unsigned index)
{
    return &g_array_index(diff->rows, DiffRow, index);
}

/* A figure in points: with a unit, that is percent of the old total. */
static inline double diff_points(const Diff *diff, double figure)
{
    return diff->unit ? 100 * figure / diff->work.change.old : figure;
}

/* A sentence for each figure that grew by more than `points`, and beyond the noise. */
GStrv diff_regressions(const Diff *diff, double points);

void render_diff_text(GString *out, const Diff *diff, const TextStyle *style);

/* Release it with json_decref(). */
json_t *render_diff_json(const Diff *diff, unsigned top);
