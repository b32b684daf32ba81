/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long to make a burst of samples, on a probe that must stop for the host between two. */
#pragma once

#include "base/clock.h"

#include <stddef.h>

/*
 * How many steps, of `step_seconds` each, the next burst should have: from 1 to `limit`, which is
 * what the probe can hold. The link may start a burst only at the beginning of a `frame`.
 */
size_t burst_length(size_t limit, double step_seconds, Nanoseconds frame);
