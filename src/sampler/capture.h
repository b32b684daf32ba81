/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run of sampling, on a thread of its own. Call these functions from the main thread. */
#pragma once

#include "sampler/results.h"

typedef struct Capture Capture;

/* After a failure the targets are as they were. */
Capture *capture_start(const CaptureSubject *subject, const CaptureOptions *options,
                       GError **error);

/* Whether it has reached its duration, or its last pass. */
bool capture_ended(const Capture *capture);

/* Ends it and restores the target. The results stay, also after a failure. */
bool capture_stop(Capture *capture, GError **error);

Results *capture_results(const Capture *capture);

/* Once stopped: the last thing that went wrong, even if it got over that; or NULL. */
const char *capture_trouble(const Capture *capture);

/* Adds code witnesses to the results now; stopping does so anyway. */
void capture_collect_witnesses(Capture *capture);

/* The same for the calls that the firmware has counted or timed. */
void capture_collect_calls(Capture *capture);

/* Stop it first. */
void capture_free(Capture *capture);
