/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives the samples of a running core to their owners: tasks and exceptions.
 *
 * The owner is read before and after the PC, but never with it. Dropping the samples where the two
 * differ would take time from short handlers, and believing either would put other code under them.
 * Yet the readings alone are a fair sample of who runs. So each reading earns its owner credit, and
 * each sample spends some: a sample goes to its likeliest owner, as long as that leaves every
 * owner's count within the noise of its readings.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Owners are told apart by value, and never followed. */
typedef struct {
    const void *before, *after;
    uint64_t place;      /* the sample's function, or else its address */
    const void *by_code; /* the only owner that the firmware's calls lead there from, if not NULL */
    bool asleep;
} Evidence;

typedef struct Attribution Attribution;

Attribution *attribution_new(void);
void attribution_free(Attribution *attribution);

const void *attribution_choose(Attribution *attribution, const Evidence *evidence);
