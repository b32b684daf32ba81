/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One run of sampling, on a thread of its own. Call these functions from the main thread. None of
 * them tells a target's listeners anything, so no script can run inside them.
 */
#pragma once

#include "capture/options.h"
#include "capture/totals.h"

typedef struct Capture Capture;

/* After a failure the targets are as they were. */
Capture *capture_start(const CaptureSubject *subject, const CaptureOptions *options,
                       GError **error);

/* Whether it has reached its duration, or its last pass. */
bool capture_ended(const Capture *capture);

/* Ends it and restores the targets. The totals stay, also after a failure. */
bool capture_stop(Capture *capture, GError **error);

Feed *capture_feed(const Capture *capture);

/* Of the whole capture. */
Totals *capture_totals(const Capture *capture);

/* Once stopped: the last thing that went wrong, even if it got over that; or NULL. */
const char *capture_trouble(const Capture *capture);

/* Adds the code's fingerprint to `totals` now. Stopping does so for the capture's own. */
void capture_collect_fingerprint(Capture *capture, Totals *totals);

/* Sends the calls that the firmware has counted or timed so far. */
void capture_collect_calls(Capture *capture);

/* Stop it first. */
void capture_free(Capture *capture);
