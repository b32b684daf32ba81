/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the halting source share. */
#pragma once

#include "capture/source.h"
#include "capture/source/wakeups.h"

typedef struct {
    Source source;
    const HaltOps *ops;
    const BatchOps *batches;
    HaltTraits traits;

    unsigned immediate_halts, halts_before_trust;
    bool may_stand; /* a halt of ours may not have been ended */
    bool told_of_refusal;
    Wakeups wakeups;
    Nanoseconds quiet_time; /* of the burst that is being encoded or decoded */
    unsigned quiet_times;

    Nanoseconds decided_stop, batched_stop; /* recent means; 0 until known */
    unsigned decided_count;
    GQueue in_flight; /* Submission */
    Nanoseconds last_collect;
} Halting;

/* halting.c */

bool halting_is_trusted(const Halting *halting);
bool halting_may_batch(const Halting *halting);
void halting_note_obedience(Halting *halting, bool immediate);
Nanoseconds halting_batched_sample_time(const Halting *halting);
void halting_update_cost(Halting *halting);
void halting_warn_of_overrun(const Target *target);
Sample halting_make_sample(Halting *halting, Burst *burst, const HaltResult *result,
                           Nanoseconds offset, Nanoseconds weight);
void halting_add_sample(Halting *halting, Burst *burst, Sample sample);
bool halting_begin_quiet_time(Halting *halting, Burst *burst);
void halting_end_quiet_time(const Halting *halting, Burst *burst, bool halted);
void halting_decode_check(void *context, Burst *burst, const Step *step);

/* halting_batched.c */

bool halting_submit_batched(Halting *halting, Burst *burst, GError **error);
bool halting_collect_batched(Halting *halting, Burst *burst, GError **error);

/* halting_decided.c */

bool halting_collect_decided(Halting *halting, Burst *burst, GError **error);
