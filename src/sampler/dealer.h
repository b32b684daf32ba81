/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Deals one core's bursts into the profile's groups. Samples that are close in time are alike, so
 * each group gets whole blocks of time; the spread between the groups then shows how much another
 * capture would differ.
 */
#pragma once

#include "profile/profile.h"

/* Starts zeroed. */
typedef struct {
    unsigned deck[PROFILE_GROUPS];
    unsigned left; /* cards; the one above them is the present block's */
    Nanoseconds in_block, in_all;
} Dealer;

/* The group for the next burst, which stands for `duration`. */
unsigned dealer_deal(Dealer *dealer, GRand *random, Nanoseconds duration);
