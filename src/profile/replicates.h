/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes the groups of one core's entries from the order of its samples.
 *
 * The variance of a share is the spectrum, at frequency 0, of the signal that is 1 while the core
 * is in that code. The equal-weighted periodogram estimates it: the mean square of the signal's
 * lowest Fourier coefficients over the run, with a degree of freedom for each. Unlike the spread of
 * batches, it does not mistake a period of the firmware for noise.
 *
 * An entry's groups are its signal, cut off above those frequencies, at evenly spaced instants. By
 * Parseval's theorem their spread is that estimate, so reports treat them as plain replicates, and
 * they can be summed over entries and over runs. A group may be negative.
 */
#pragma once

#include "profile/profile.h"

typedef struct Replicates Replicates;

Replicates *replicates_new(void);
void replicates_free(Replicates *replicates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replicates, replicates_free)

/* The core spent its next `weight` of run time in `entry`, which is borrowed. */
void replicates_add(Replicates *replicates, ProfileEntry *entry, Nanoseconds weight);

/* Sets the groups of those entries for the run so far. */
void replicates_fill_groups(const Replicates *replicates);
