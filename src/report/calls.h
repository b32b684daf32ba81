/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What reports say of the firmware runtime: its timing, its gaps, and its own time. */
#pragma once

#include "report/render.h"

/* Whether a function of that name belongs to the instrumentation, not to the program. */
bool is_profiling_hook(const char *function);

/* Appends a line for each kind of call that the figures lack. */
void render_call_gaps(GString *out, const CallGaps *gaps, const TextStyle *style);

/* Appends the table of timed functions, if there are any. */
void render_timing(GString *out, const Report *report, const TextStyle *style);

/* Each a new reference. */
json_t *json_timing(const ProfileTiming *timing);
json_t *json_call_gaps(const CallGaps *gaps);
