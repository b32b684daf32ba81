/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/usb_frames.h"

#include <glib.h>
#include <math.h>

/* One run in so many is cut short by chance. */
#define SHORT_RUN_ODDS 8

/*
 * A run of whole frames sees every phase of a frame equally often, wherever it starts. Equal
 * runs could still lock to a longer period, so that the gaps always hide the same code. A short
 * one now and then makes the gaps wander.
 */
size_t fit_to_frames(size_t limit, double step_seconds, Nanoseconds frame)
{
    double steps = limit;
    if (g_random_int_range(0, SHORT_RUN_ODDS) == 0)
        steps *= g_random_double_range(0.5, 1);

    double steps_per_frame = to_seconds(frame) / step_seconds;
    if (steps >= steps_per_frame)
        steps -= fmod(steps, steps_per_frame);
    return CLAMP((size_t)lround(steps), 1, limit);
}
