/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who calls whom in Thumb code, as far as its direct calls and jumps tell. */
#pragma once

#include "symbol/image.h"

typedef struct ThumbCalls ThumbCalls;

ThumbCalls *thumb_calls_new(const Image *image);
void thumb_calls_free(ThumbCalls *calls);

/* `root`, which is one of the image's, and the Functions that can be reached only through it. */
GPtrArray *thumb_calls_only_under(const ThumbCalls *calls, const Function *root);
