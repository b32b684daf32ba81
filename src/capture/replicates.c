/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/replicates.h"

/* Longer blocks would be less alike, but too few in a capture of a second. */
#define FULL_BLOCK (35 * MILLISECOND)

/* A fixed order could keep step with the firmware. */
static void shuffle(ReplicateGroups *groups, GRand *random)
{
    for (unsigned i = 0; i < PROFILE_GROUPS; i++) {
        unsigned other = g_rand_int_range(random, 0, (int)i + 1);
        groups->order[i] = groups->order[other];
        groups->order[other] = i;
    }
    groups->index = PROFILE_GROUPS;
}

unsigned replicate_groups_next(ReplicateGroups *groups, GRand *random, Nanoseconds duration)
{
    /* The first blocks are shorter, so that even a brief capture fills several groups. */
    if (groups->in_block >= MIN(groups->in_all / PROFILE_GROUPS, FULL_BLOCK)) {
        if (groups->index == 0)
            shuffle(groups, random);
        groups->index--;
        groups->in_block = 0;
    }
    groups->in_block += duration;
    groups->in_all += duration;
    return groups->order[groups->index];
}
