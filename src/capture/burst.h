/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples of one core that are asked for at once: the plan, its batch, and what came back. Offsets
 * count the planned time on the wire from the burst's start; the scheduler turns them into times.
 */
#pragma once

#include "capture/pacer.h"
#include "capture/sample.h"
#include "target/type.h"

typedef struct {
    GArray *clusters;          /* Cluster */
    bool resumes;              /* the core is halted, and the burst starts by resuming it */
    Nanoseconds poll_interval; /* within delays, to tell when the core stops; 0 for no polls */
} Plan;

typedef enum {
    STEP_SAMPLES,
    STEP_SLEEP_CHECK,
    STEP_POLL,
    STEP_VALUES,
    STEP_STATUS,
} StepKind;

/* A part of the batch that brings words. */
typedef struct {
    StepKind kind;
    size_t first_word;
    unsigned words;
    Nanoseconds offset, duration;
    unsigned count;     /* of samples */
    Nanoseconds weight; /* of each */
} Step;

typedef struct {
    GArray *samples;      /* Sample */
    GArray *readings;     /* uint32_t: context words */
    GArray *sleep_checks; /* SleepCheck */
    GArray *values;       /* uint32_t: the words of the watched variables, if they were read */
    unsigned lost, halts;
    Nanoseconds stopped;   /* by those halts */
    Nanoseconds unsampled; /* after the resume, before samples could follow */
    bool resumed;          /* the resume is known to have happened */

    /* The core ran up to the first offset. It may have stopped by the second, if that is later. */
    Nanoseconds ran_until, doubtful_from;
    bool core_stopped;
    CoreStatus status; /* at the end */
} Outcome;

typedef struct {
    Target *target;
    Plan plan;
    unsigned count; /* of the planned samples */

    Batch *batch;
    GArray *steps;      /* Step: of that batch */
    size_t stepped;     /* words that the steps cover */
    Nanoseconds length; /* the offset that has been reached */

    /* On the wire before offset 0, while the core is still halted. */
    Nanoseconds resume_time;

    Outcome outcome;
} Burst;

/* Takes the plan's clusters. */
Burst *burst_new(Target *target, Plan plan);
void burst_free(Burst *burst);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Burst, burst_free)

static inline const Cluster *burst_cluster(const Burst *burst, unsigned index)
{
    return &g_array_index(burst->plan.clusters, Cluster, index);
}

static inline Sample *burst_sample(const Burst *burst, unsigned index)
{
    return &g_array_index(burst->outcome.samples, Sample, index);
}

/* Encoding. */

/* Starts a batch, in place of the last one. */
void burst_begin_batch(Burst *burst);

/* Starts the first batch, with the resume if the plan has one. */
bool burst_begin(Burst *burst, GError **error);

/* Makes a step of all the reads that have been appended since the last one. */
void burst_add_step(Burst *burst, StepKind kind, Nanoseconds duration, unsigned count,
                    Nanoseconds weight);

void burst_add_delay(Burst *burst, Nanoseconds delay);

/* Ends the burst with the words at `addresses` (uint64_t), which may be NULL, and the status. */
void burst_add_end(Burst *burst, const GArray *addresses);

/* Decoding. */

/* Takes a step of samples or a sleep check. The batch may have failed within its words. */
typedef void (*StepDecoder)(void *context, Burst *burst, const Step *step);

/* Goes through the steps, as far as the batch got. */
void burst_decode(Burst *burst, StepDecoder decode, void *context);

/* NULL unless the batch has brought `count` words from `index` on. */
const uint32_t *burst_words(const Burst *burst, size_t index, size_t count);

void burst_add_sample(Burst *burst, Sample sample);

/* Copies context words to the readings, and returns where. */
unsigned burst_keep_reading(Burst *burst, const uint32_t *words, unsigned count);

/* What the core was seen to do at an offset. A sample without an address only raises a doubt. */
void burst_note_running(Burst *burst, Nanoseconds offset);
void burst_note_doubt(Burst *burst, Nanoseconds offset);
void burst_note_stopped(Burst *burst, Nanoseconds offset);

/* The offset up to which the samples stand for the core's time. */
Nanoseconds burst_run_length(const Burst *burst, bool failed);
