/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What core.c, which services a core, shares with booking.c, which takes in its bursts. */
#pragma once

#include "capture/core.h"

#define SLOWEST_RETRY (100 * MILLISECOND)

void core_note_trouble(CaptureCore *core, const GError *failure);

/* Sampling pauses. The core is serviced again after a delay that grows up to `longest_delay`. */
void core_wait_for(CaptureCore *core, GapCause cause, Nanoseconds longest_delay);

/* Books the time in which the core has not been sampled. */
void core_book_wait(CaptureCore *core, Nanoseconds end);

/* If the capture has not `taken` the resume, the debugger makes it. */
void core_answer_resume(CaptureCore *core, bool taken, const GError *failure);
