/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/clock.h"

#include <glib.h>

Nanoseconds clock_now(void)
{
    return g_get_monotonic_time() * MICROSECOND;
}

void clock_sleep(Nanoseconds duration)
{
    if (duration > 0)
        g_usleep(duration / MICROSECOND);
}
