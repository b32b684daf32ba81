/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A way to take samples of one core. A source knows how; the sampler decides when. Every call is
 * made with the target's lock held, and it is not released while a burst is in flight.
 */
#pragma once

#include "target/target.h"

typedef struct {
    uint64_t pc;
    uint64_t *stack; /* NULL, or as in a SampleKey; it belongs to the burst */
    unsigned depth;
    bool cut;
    bool has_pc;
    bool asleep;

    /* For whom the core worked, where that was asked for. */
    bool has_exception;
    unsigned exception; /* 0 in thread mode */
    uint64_t handler;   /* its entry in the vector table; 0 when unknown */
    const char *task;   /* borrowed; NULL when not measured */
    bool idle_task;

    /* Where Burst.readings has the watched words around it; the same if the core stood still. */
    unsigned before, after;
} Sample;

/* A look at whether a running core sleeps, between two reads of its PC. It is not a sample. */
typedef struct {
    uint64_t pc; /* the first */
    bool has_pc, stood_still, asleep;
} Glance;

/* A pause, timed by the probe, and then samples as fast as the link takes them. */
typedef struct {
    Nanoseconds pause;
    unsigned count;
} Cluster;

/* Samples that are asked for at once. One without clusters only looks at the core's state. */
typedef struct {
    GArray *clusters;          /* Cluster */
    unsigned count;            /* of all of them */
    Nanoseconds expected_stop; /* what the budget was charged for them */
    bool resumes_core;         /* first of all; it is halted, and not on a breakpoint */
    unsigned glance_interval;  /* samples from one glance to the next, where that comes cheap */

    /* The outcome, which after a failure covers what came before it. */
    GArray *samples;  /* Sample */
    GArray *readings; /* uint32_t */
    GArray *glances;  /* Glance */
    unsigned lost, halts;
    Nanoseconds stopped; /* by those halts */
    double
        running_share; /* how much of the burst had passed when something else stopped the core */
    bool unsettled;    /* the source must settle before it goes on */
    bool has_cycles;
    uint32_t cycles; /* the core's cycle counter at the end */

    Batch *batch; /* the source's own, freed with the burst */
} Burst;

Burst *burst_new(void);
void burst_free(Burst *burst);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Burst, burst_free)

void burst_plan(Burst *burst, Nanoseconds pause, unsigned count);
void burst_add_sample(Burst *burst, Sample sample);

/* Notes that the core was found stopped, after `taken` samples of the plan. */
void burst_cut_short(Burst *burst, unsigned taken);

static inline const Cluster *burst_cluster(const Burst *burst, unsigned index)
{
    return &g_array_index(burst->clusters, Cluster, index);
}

#define MOST_LIKELY_REGISTERS 8

/* Adds to a sample while its core is still halted, through the driver's read hooks. */
typedef struct Inspector Inspector;
struct Inspector {
    /* General registers that it will probably want, for a source that can fetch them cheaply. */
    const Register *likely[MOST_LIKELY_REGISTERS];
    unsigned likely_count;

    /* `likely_values` may be NULL. The sample has its PC. A failure leaves it as it was. */
    bool (*inspect)(Inspector *inspector, const uint64_t *likely_values, Sample *sample,
                    GError **error);
};

typedef struct Source Source;

typedef struct {
    /*
     * Makes the core fit to sample, whatever has happened to it, and resumes it if a failed burst
     * left it halted. Comes before the first burst, and again, with none in flight, after a
     * failure, an unsettled burst, or a change by the user.
     */
    bool (*settle)(Source *source, GError **error);
    void (*submit)(Source *source, Burst *burst);
    bool (*collect)(Source *source, Burst *burst, GError **error);
    /* Leaves the core as the source found it, and frees the source even if that fails. */
    bool (*close)(Source *source, GError **error);
} SourceOperations;

struct Source {
    const SourceOperations *operations;
    Target *target;
    Inspector *inspector; /* for one that halts: may be set before it first settles */
    bool sees_sleep;
    bool can_watch;
    /* NULL, or addresses (uint64_t) of words to read with each sample; one burst is then in flight
     * at most, and they may change between bursts. */
    const GArray *watched;
    bool can_resume;  /* at the start of a burst, unless it is one_by_one */
    bool samples_lag; /* behind that resume, by a round trip */
    bool streams;  /* the core times the samples: a burst without clusters brings those that wait */
    bool doubtful; /* it has only given answers that are not addresses */

    /* These may change from burst to burst. */
    bool one_by_one;         /* a burst holds one sample at most, and only one is in flight */
    Nanoseconds sample_time; /* on the wire */
    Nanoseconds stop_time;   /* for which a sample stops the core */
    Nanoseconds frame;       /* as an Adapter's */
    unsigned largest_burst;  /* likewise */
    const char *trouble;     /* NULL, or why it brings no samples although nothing fails */
};

static inline unsigned source_watched_words(const Source *source)
{
    return source->watched ? source->watched->len : 0;
}

/* Adds a read of each watched word. */
void source_read_watched(const Source *source, Batch *batch);

/* Keeps what those reads brought, from `first` in the batch's words on. Returns where. */
unsigned source_keep_reading(const Source *source, Burst *burst, const Batch *batch, size_t first);

/* The core may be running or halted, and stays so. */
typedef Source *(*SourceOpener)(Target *target, GError **error);
