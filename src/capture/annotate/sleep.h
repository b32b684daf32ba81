/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells sleep from a stream of PCs. Asking the core with every sample would cost most of the link.
 * But the PC of a sleeping core stands still, so a check now and then is enough to learn at which
 * addresses it sleeps, and that goes for all the samples there, earlier ones included.
 */
#pragma once

#include "capture/sample.h"

typedef struct SleepDetector SleepDetector;

SleepDetector *sleep_detector_new(void);
void sleep_detector_free(SleepDetector *detector);

/* Takes the checks (SleepCheck) and the samples (Sample) of one burst. */
void sleep_detector_add(SleepDetector *detector, const GArray *checks, const GArray *samples);

/* Whether the PC has lately stood still at an address that checks have yet to judge. */
bool sleep_detector_needs_more_checks(const SleepDetector *detector);

/* Whether the addresses that it knows account for the sleep that the checks saw. */
bool sleep_detector_is_sure(const SleepDetector *detector);

bool sleep_detector_says_asleep(const SleepDetector *detector, bool has_pc, uint64_t pc);
