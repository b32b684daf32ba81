/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Passes and watched variables in reports. */
#pragma once

#include "report/render.h"

/* A line for the passes, and one for each variable. */
void render_work(GString *out, const Summary *summary, const TextStyle *style);

/* Sets "passes" and "watched", if there are any. */
void set_work(json_t *object, const Summary *summary);

typedef struct {
    char text[32];
} Duration;

/* Four digits and a unit, such as "12.34 ms". */
Duration duration(double seconds);
