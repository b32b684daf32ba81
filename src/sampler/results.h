/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one capture has brought so far. Its thread adds to it while the main thread reads. */
#pragma once

#include "sampler/profiler.h"
#include "sampler/sleep.h"

typedef struct Results Results;

Results *results_new(void);
void results_free(Results *results);

/* Returns the core's number, for what follows. */
unsigned results_add_core(Results *results, const Source *source, const char *method);

/* Only for the thread that adds the bursts. */
const SleepWatch *results_sleep_watch(const Results *results, unsigned core);

/* `elapsed` runs between these two. */
void results_start_clock(Results *results);
void results_stop_clock(Results *results);

/*
 * Adds a burst, which stands for `duration` of wall time. `follows_on` says that the core has run
 * without a break since the last one.
 */
void results_add_burst(Results *results, unsigned core, const Burst *burst, Nanoseconds duration,
                       bool follows_on);

/* Forgets all that was added, and restarts the clock. */
void results_reset(Results *results);

/* Both add to what is there. */
void results_sum_status(Results *results, ProfilerStatus *status);
void results_merge_into(Results *results, Profile *profile);

/* Up to `limit` addresses (uint64_t) at which the core was sampled most often. */
GArray *results_hottest(Results *results, unsigned core, unsigned limit);

void results_add_witness(Results *results, const CodeWitness *witness);

/* Adds the arcs, timings and call gaps of `calls`, whose cores must have been added. */
void results_add_calls(Results *results, const Profile *calls);
