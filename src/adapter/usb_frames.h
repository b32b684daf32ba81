/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long to make a run of samples, on a probe that must stop for the host between two. */
#pragma once

#include "base/clock.h"

#include <stddef.h>

/*
 * How many steps, of `step_seconds` each, the next run should have: from 1 to `limit`, which is
 * what the probe can hold. The link may start a run only at the beginning of a `frame`.
 */
size_t fit_to_frames(size_t limit, double step_seconds, Nanoseconds frame);
