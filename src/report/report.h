/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile ranked by one view. A report borrows strings from its profile and its symbols. */
#pragma once

#include "report/query.h"

#define DEFAULT_VIEW "function"

/* Rows for samples that have no address. */
#define ROW_ASLEEP "[asleep]"
#define ROW_INVALID "[invalid]"
#define ROW_UNSAMPLED "[unsampled]"
#define ROW_NO_ADDRESS "[no address]" /* busy, outside the range that was saved */

/* Stands above a stack that is cut. */
#define ROW_UNKNOWN_CALLERS "[unknown callers]"

/* The row for samples in the hooks of instrumented firmware. */
#define ROW_OVERHEAD "[profiling overhead]"

const char *name_without_address(SampleKind kind);

/* A part of the profile. */
typedef struct {
    uint64_t samples;
    double seconds;
    double percent;        /* of all samples, each weighted by the time that it stands for */
    double error;          /* the longer arm of the 95 % interval, in points; NAN without groups */
    double standard_error; /* between captures; `error` also covers a bias that they all share */
} Share;

/* The ends of the interval, in percent. */
static inline double share_low(const Share *share)
{
    return MAX(0, share->percent - share->error);
}

static inline double share_high(const Share *share)
{
    return MIN(100, share->percent + share->error);
}

/* Whether 0 or 100 % cuts one arm of the interval short. */
static inline bool share_is_lopsided(const Share *share)
{
    return share->error > MIN(share->percent, 100 - share->percent) + 1e-9;
}

/* What a row stands for. A view fills what it knows, and leaves the rest 0. */
typedef struct {
    const char *name;       /* untrusted, like the other strings */
    const char *function;   /* in views finer than functions */
    const char *inlined_in; /* the function symbol that holds the code, if another */
    const char *file;
    unsigned line, last_line;
    bool has_address;
    uint64_t address, end; /* `end` is exclusive, and set for blocks only */
} Place;

/* A caller or a callee of a row, and the part of the profile that has that call on its stack. */
typedef struct {
    const Place *place;
    Share share;
} Neighbour;

typedef struct {
    Place place;
    Share self;
    Share total;                 /* with callees; the same as `self` unless Report.has_totals */
    Share asleep;                /* of `self`; without an error bar */
    bool other_hosts;            /* than place.inlined_in, which is that of its hottest address */
    double cycles;               /* its part of Summary.cycles, or NAN */
    GArray *callers, *callees;   /* Neighbour, largest first, if the view has calls; may be NULL */
    uint64_t calls;              /* see Summary.call_coverage; 0 if none was counted */
    const ProfileTiming *timing; /* of all cores; NULL if no call was timed */
} ReportRow;

typedef enum {
    SLEEP_NOT_MEASURED,
    SLEEP_INFERRED, /* from samples at or just after an instruction that waits */
    SLEEP_MEASURED,
} SleepKnowledge;

/* Accounts for all run time: busy, idle, asleep, invalid and unsampled add up to `seconds`. */
typedef struct {
    const char *method; /* NULL when unknown */
    unsigned cores;
    unsigned groups;         /* independent replicates behind the error bars; 0 without bars */
    double elapsed, seconds; /* `seconds` and `stopped` are summed over the cores */
    double rate;             /* samples / seconds */
    uint64_t samples, lost, halts;
    uint64_t cut; /* samples whose stacks could not be finished */
    Share busy, asleep, invalid, unsampled;
    Share load; /* `busy`, with a bar that allows for the time that nothing is known of */
    bool knows_load;
    Share idle; /* awake, in a kernel's idle task */
    SleepKnowledge sleep;
    double stopped, stopped_percent;
    double gaps[GAP_CAUSE_COUNT]; /* in seconds, summed over the cores */
    int64_t cycles;               /* or NOT_MEASURED */
    bool has_calls;               /* counted or timed */
    CallGaps call_gaps;
    double call_coverage; /* below 1, rows' calls are scaled up from that part of the time */
    double stackless;     /* seconds that totals leave out, as their runs took no stacks */
    bool has_stacks;
    const char *selection; /* or NULL */
    double excluded;       /* seconds of run time that the selection leaves out */
    const Passes *passes;
    const GPtrArray *watches; /* Watch */
} Summary;

static inline bool summary_tells_busy_from_idle(const Summary *summary)
{
    return summary->sleep != SLEEP_NOT_MEASURED || summary->idle.samples > 0;
}

typedef struct View View;

typedef struct {
    const View *view;
    Summary summary;
    bool has_totals;   /* the view follows stacks, and there are some */
    GArray *rows;      /* ReportRow, by falling self time; in a view with calls, by total time */
    unsigned focus;    /* in a view with calls: so many rows, the first, were asked for by name */
    WorkUnit unit;     /* all zero unless the query has one */
    Profile *selected; /* what the rows are of, if the query has filters */
    GStringChunk *strings;
    GPtrArray *timings; /* that the rows point to */
} Report;

/* Free with g_strfreev(). */
GStrv view_names(void);

bool check_view_name(const char *view, GError **error);

/* Whether the symbols have what the view needs: for use before a capture. NULL is the default. */
bool check_view(const char *view, Symbols *symbols, GError **error);

/*
 * Fails for an unknown view, and for one that needs what is not there, such as an ELF. A NULL view
 * means DEFAULT_VIEW, or addresses where there are no names at all.
 */
Report *report_new(const Profile *profile, Symbols *symbols, const char *view, GError **error);

/* The same for a query. It also fails if the profile has no answer. */
Report *report_query(const Profile *profile, Symbols *symbols, const char *view, const Query *query,
                     GError **error);

void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

static inline const ReportRow *report_row(const Report *report, unsigned index)
{
    return &g_array_index(report->rows, ReportRow, index);
}

static inline bool row_mostly_asleep(const ReportRow *row)
{
    return row->asleep.seconds > row->self.seconds / 2;
}
