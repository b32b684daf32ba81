/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways to sample, and the choice among them. */
#pragma once

#include "sampler/profiler.h"
#include "target/source.h"

/* Opens the named method, or the best for "auto", and logs the choice. *chosen is its name. */
Source *method_open(Target *target, const CaptureOptions *options, const char **chosen,
                    GError **error);
