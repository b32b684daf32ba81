/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells sleep from a stream of PCs. Asking the core with every sample would cost most of the link.
 * But the PC of a sleeping core stands still, so a glance now and then is enough to learn at which
 * addresses it sleeps, and that goes for all the samples there, earlier ones included.
 */
#pragma once

#include "target/source.h"

typedef struct SleepWatch SleepWatch;

SleepWatch *sleep_watch_new(void);
void sleep_watch_free(SleepWatch *watch);

void sleep_watch_add(SleepWatch *watch, const Burst *burst);

/* Whether the PC has lately stood still at an address that glances have yet to judge. */
bool sleep_watch_is_curious(const SleepWatch *watch);

/* Whether the addresses that it knows account for the sleep that the glances saw. */
bool sleep_watch_is_sure(const SleepWatch *watch);

bool sleep_watch_says_asleep(const SleepWatch *watch, bool has_pc, uint64_t pc);
