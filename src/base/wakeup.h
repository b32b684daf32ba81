/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ends one thread's sleep from another. A signal that comes early ends the next sleep. */
#pragma once

#include "base/clock.h"

typedef struct Wakeup Wakeup;

Wakeup *wakeup_new(void);
void wakeup_free(Wakeup *wakeup);

void wakeup_signal(Wakeup *wakeup);

void wakeup_wait(Wakeup *wakeup);

/* `deadline` is a reading of clock_now(). */
void wakeup_sleep_until(Wakeup *wakeup, Nanoseconds deadline);
