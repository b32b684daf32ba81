/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Monotonic time. */
#pragma once

#include <stdint.h>

typedef int64_t Nanoseconds;

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

Nanoseconds clock_now(void);
void clock_sleep(Nanoseconds duration);

static inline double to_seconds(Nanoseconds duration)
{
    return (double)duration / SECOND;
}
