/* SPDX-License-Identifier: GPL-2.0-or-later */
/* On a Cortex-M, ThreadX idles in a loop within its PendSV handler, which only labels delimit. */
#pragma once

#include "base/number.h"
#include "profile/profile.h"
#include "symbol/image.h"

/* Empty if the file has none. */
AddressRange threadx_wait_loop(const Image *image);

/* Sets `idle_task` in the samples without a task that lie in that loop. */
void threadx_mark_idle(Profile *profile, const Symbols *symbols);
