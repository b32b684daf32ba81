/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sink that adds a capture's events up into a Profile. These functions lock the feed. */
#pragma once

#include "capture/feed.h"

typedef struct Totals Totals;

/* The figures of `profile status`. */
typedef struct {
    bool running;
    const char *method; /* NULL before the first run */
    Nanoseconds elapsed;
    Nanoseconds core_elapsed, time, stopped; /* summed over the cores, as are the counts */
    uint64_t samples, invalid, lost, halts;
    int64_t asleep; /* or NOT_MEASURED */
    Nanoseconds gaps[GAP_CAUSE_COUNT];
} ProfilerStatus;

/* Joins the feed, and counts from now on. Free it after the feed's last event. */
Totals *totals_new(Feed *feed);
void totals_free(Totals *totals);

/* These add to what is there. Taking also starts the totals afresh, and loses no event to that. */
void totals_sum_status(Totals *totals, ProfilerStatus *status);
void totals_merge_into(Totals *totals, Profile *profile);
void totals_take(Totals *totals, Profile *profile);

bool totals_has_code_near(Totals *totals, uint64_t address, size_t size);

/* Up to `limit` addresses (uint64_t) at which the core was sampled most often. */
GArray *totals_hottest(Totals *totals, unsigned core, unsigned limit);

/* Until it is told, a core is taken to have interrupts from timers that run on in a halt. */
void totals_note_interrupts(Totals *totals, unsigned core, bool enabled);

void totals_add_fingerprint(Totals *totals, const CodeFingerprint *fingerprint);
