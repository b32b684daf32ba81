/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assigns one core's samples to the profile's groups. Samples that are close in time are alike, so
 * each group gets whole blocks of time; the spread between the groups then shows how much another
 * capture would differ.
 */
#pragma once

#include "profile/profile.h"

/* Starts zeroed. */
typedef struct {
    unsigned order[PROFILE_GROUPS]; /* a random permutation of the groups */
    unsigned index;                 /* in it, of the present block's group; counts down */
    Nanoseconds in_block, in_all;
} ReplicateGroups;

/* The group for the next samples, which stand for `duration`. */
unsigned replicate_groups_next(ReplicateGroups *groups, GRand *random, Nanoseconds duration);
