/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/dealer.h"

/* Longer blocks would be less alike, but too few in a capture of a second. */
#define FULL_BLOCK (35 * MILLISECOND)

/* A fixed order could keep step with the firmware. */
static void shuffle(Dealer *dealer, GRand *random)
{
    for (unsigned i = 0; i < PROFILE_GROUPS; i++) {
        unsigned other = g_rand_int_range(random, 0, (int)i + 1);
        dealer->deck[i] = dealer->deck[other];
        dealer->deck[other] = i;
    }
    dealer->left = PROFILE_GROUPS;
}

unsigned dealer_deal(Dealer *dealer, GRand *random, Nanoseconds duration)
{
    /* The first blocks are shorter, so that even a brief capture fills several groups. */
    if (dealer->in_block >= MIN(dealer->in_all / PROFILE_GROUPS, FULL_BLOCK)) {
        if (dealer->left == 0)
            shuffle(dealer, random);
        dealer->left--;
        dealer->in_block = 0;
    }
    dealer->in_block += duration;
    dealer->in_all += duration;
    return dealer->deck[dealer->left];
}
