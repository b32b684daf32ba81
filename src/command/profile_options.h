/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of `profile`, which are the command line's too. */
#pragma once

#include "command/arguments.h"
#include "format/format.h"
#include "sampler/profiler.h"

/* Plain values, which may be copied. */
typedef struct {
    CaptureOptions capture;
    SaveOptions save;
} ProfileSettings;

extern const ProfileSettings default_profile_settings;

extern const Option capture_options[]; /* of a CaptureOptions */
extern const Option save_options[];    /* of a SaveOptions */

/* The length of a capture, in seconds that may have a fraction. */
bool parse_duration(const char *text, Nanoseconds *duration, GError **error);
