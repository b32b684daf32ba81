/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one model that captures fill and reports read. It holds addresses, never names, and its size
 * follows the distinct stacks, not the duration. A profile is not thread-safe.
 */
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"
#include "profile/work.h"

/*
 * Samples that are close in time are alike, so their count overstates what they know. An entry's
 * time is therefore split into groups that act as independent replicates of the run. Their spread
 * gives an error bar for any set of entries. replicates.h makes them.
 */
#define PROFILE_GROUPS 16

#define EXCEPTION_NOT_MEASURED (-1)
#define NOT_MEASURED (-1)

typedef enum {
    SAMPLE_BUSY,      /* also when sleep was not measured */
    SAMPLE_ASLEEP,    /* keeps its PC where it has one */
    SAMPLE_INVALID,   /* the core answered, but not with an address */
    SAMPLE_UNSAMPLED, /* run time that could not be sampled: a weight without a count or a PC */
} SampleKind;

/* Why no sample stands for a stretch of time. */
typedef enum {
    GAP_HALTED, /* by a debugger or a breakpoint */
    GAP_SEMIHOSTING,
    GAP_RESET,
    GAP_LOCKUP,
    GAP_LINK,    /* no contact with the core */
    GAP_HOST,    /* the host or the link stalled */
    GAP_OUTSIDE, /* of the region */
    GAP_CAUSE_COUNT,
} GapCause;

/* Their keys in JSON and in saved files. */
extern const char *const gap_names[GAP_CAUSE_COUNT];

typedef struct {
    SampleKind kind;
    unsigned core;         /* index into Profile.cores */
    int exception;         /* 0 in thread mode, or EXCEPTION_NOT_MEASURED */
    uint64_t handler;      /* where the vector table leads for that exception; 0 when unknown */
    const char *task;      /* untrusted text; NULL when not measured */
    bool idle_task;        /* the kernel runs it when no other is ready */
    bool cut;              /* the stack could not be followed to its end */
    bool stackless;        /* of a run without stacks, in a sum with runs that have them */
    unsigned depth;        /* 0 without a PC, 1 without stacks */
    const uint64_t *stack; /* the PC, then an address within each calling instruction */
} SampleKey;

/* Stand-ins for a task: a handler, on a core that does not tell which; and a kernel's idle loop. */
#define TASK_INTERRUPTS "[interrupts]"
#define TASK_SCHEDULER_WAITS "(idle)"

/* Whether a handler has interrupted the task. ThreadX's idle loop is itself a handler. */
static inline bool in_interrupt(const char *task, int exception)
{
    return task && exception > 0 && !g_str_equal(task, TASK_SCHEDULER_WAITS);
}

typedef struct {
    SampleKey key; /* owned by the entry */
    uint64_t samples;
    Nanoseconds time;                   /* the sum of their weights */
    Nanoseconds groups[PROFILE_GROUPS]; /* sums to `time`; all 0 where a file had no groups */
} ProfileEntry;

static inline bool entry_empty(const ProfileEntry *entry)
{
    return entry->samples == 0 && entry->time == 0;
}

/* `time`, `stopped`, `gaps` and `excluded` add up to the profile's `elapsed`. */
typedef struct {
    char *name;
    char *architecture;    /* "arm", "aarch64", "riscv"; NULL when unknown */
    unsigned address_size; /* bytes */
    Endian endian;
    uint64_t samples;    /* of all its entries, whatever their kind */
    Nanoseconds time;    /* run time: the weights of all its entries */
    Nanoseconds stopped; /* by the profiler's own halts; estimated from the wire's speed */
    /* Of that, the time by which a timer that interrupts the core may have got ahead of it. */
    Nanoseconds timer_lead;
    Nanoseconds gaps[GAP_CAUSE_COUNT];
    Nanoseconds excluded; /* run time that Profile.selection leaves out */
    uint64_t halts;
    uint64_t lost;  /* attempts that brought no sample */
    int64_t cycles; /* of the core's clock during `time`, or NOT_MEASURED */
    /* The time of the samples asleep, if the clock stood still in it; otherwise 0. */
    Nanoseconds unclocked;
    bool sleep_measured;
    bool sleep_inferred; /* from the code, when the profile was saved */
} ProfileCore;

typedef struct {
    unsigned core;
    uint64_t from, to;
    uint64_t count;
} ProfileArc;

/* The calls of one function that have ended, in ticks of the firmware's clock. */
typedef struct {
    unsigned core;
    uint64_t function;
    uint64_t calls, self;
    uint64_t outermost, total, shortest, longest; /* without the calls within a recursion */
} ProfileTiming;

/* Calls that the firmware could not follow in full. */
typedef struct {
    uint64_t uncounted, untimed; /* a table was full */
    uint64_t too_deep;           /* for the shadow stack */
    uint64_t abandoned;          /* they never returned, and were timed until that was noticed */
} CallGaps;

/* Code as the target held it, to tell later whether an ELF is the one that ran. */
typedef struct {
    uint64_t address;
    uint8_t bytes[16];
} CodeFingerprint;

#define MIXED_METHOD "mixed"

typedef struct {
    char *method; /* NULL when unknown; MIXED_METHOD after a merge of different ones */
    Nanoseconds elapsed;
    GPtrArray *cores;     /* ProfileCore */
    GPtrArray *entries;   /* ProfileEntry, in order of first appearance */
    GArray *arcs;         /* ProfileArc: exact call counts */
    GArray *timings;      /* ProfileTiming */
    GArray *fingerprints; /* CodeFingerprint */
    CallGaps call_gaps;
    Nanoseconds time_without_calls; /* run time that the arcs and timings do not cover */
    bool stacks;                    /* the capture took them; see profile_has_stacks() */
    Passes passes;
    GPtrArray *watches; /* Watch */
    char *selection;    /* such as "task=net", if only those samples were kept; else NULL */

    /* Private. */
    GHashTable *entry_by_key;
    GPtrArray *slabs; /* that hold the entries */
    char *room;       /* the rest of the last slab */
    size_t room_size;
} Profile;

Profile *profile_new(void);

/* Without cores, samples or calls, but with all else that `profile` tells of its capture. */
Profile *profile_new_like(const Profile *profile);

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The index of the core of that name, which is added if new: empty, with cycles NOT_MEASURED. */
unsigned profile_core_index(Profile *profile, const char *name);

/* An entry's share of its core's cycles. */
double profile_entry_cycles(const ProfileCore *core, const ProfileEntry *entry);

static inline ProfileCore *profile_core(const Profile *profile, unsigned index)
{
    return g_ptr_array_index(profile->cores, index);
}

/* The entry for `key`, which is copied if new. It lives as long as the profile. */
ProfileEntry *profile_entry(Profile *profile, const SampleKey *key);

/* Adds a sample to its core and its entry, but to no group. `weight` is its run time. */
ProfileEntry *profile_add_sample(Profile *profile, const SampleKey *key, Nanoseconds weight);

/* Splits an entry's time among its groups, in proportion to `amounts`. */
void entry_set_groups(ProfileEntry *entry, const double amounts[PROFILE_GROUPS]);

/* Scales an entry's groups, which may hold counts, so that they sum to its time. */
void entry_scale_groups(ProfileEntry *entry);

/* The variable of that name and type, which is added if new. It lives as long as the profile. */
Watch *profile_watch(Profile *profile, const char *name, WatchKind kind, unsigned bits);

/* NULL if no variable of that name was watched. */
const Watch *profile_find_watch(const Profile *profile, const char *name);

/* Scales the weights of a core's entries so that they sum to `time`, which becomes the core's. */
void profile_scale_time(Profile *profile, unsigned core, Nanoseconds time);

/* Adds all of `other`, matching cores by name. */
void profile_merge(Profile *profile, const Profile *other);

/* Adds the totals of `core` to the core of its name, and returns that one's index. */
unsigned profile_add_core(Profile *profile, const ProfileCore *core);

/* Adds the samples, time and groups of `amounts` to the entry for `key`, but not to its core. */
void profile_add_entry(Profile *profile, const SampleKey *key, const ProfileEntry *amounts);

/* Sorts ProfileArcs, and sums those with the same core, `from` and `to`. */
void arcs_coalesce(GArray *arcs);

/* Adds the arcs, timings and call gaps of `other` alone. */
void profile_merge_calls(Profile *profile, const Profile *other);

#define NO_CORE (-1)

/*
 * Appends the arcs and timings of `other` for functions from `first` to `last`. `cores` gives the
 * new index of each of its cores, or NO_CORE to leave that one out.
 */
void profile_copy_calls(Profile *profile, const Profile *other, const int *cores, uint64_t first,
                        uint64_t last);

/* The part of the run time in which calls were counted, from 0 to 1. */
double profile_call_coverage(const Profile *profile);

/* Scales a count of calls to all of the run time, so that the time for each call is right. */
uint64_t scale_calls(uint64_t calls, double coverage);

bool profile_has_stacks(const Profile *profile);

static inline bool profile_has_calls(const Profile *profile)
{
    return profile->arcs->len > 0 || profile->timings->len > 0;
}

void timing_add(ProfileTiming *sum, const ProfileTiming *other);

/* A sentence for each kind that there is. Free with g_strfreev(). */
GStrv describe_call_gaps(const CallGaps *gaps);

/* Whether every sample is in a group, as error bars need. Merging with one that is not ends it. */
bool profile_has_groups(const Profile *profile);

static inline ProfileEntry *profile_entry_at(const Profile *profile, unsigned index)
{
    return g_ptr_array_index(profile->entries, index);
}

/* Totals over all cores. */
uint64_t profile_samples(const Profile *profile);
Nanoseconds profile_time(const Profile *profile);

/* The mean time that a sample stands for, in nanoseconds; never 0. */
double profile_period(const Profile *profile);
