/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shared by optimised.c and namesake.c. */
#pragma once

#include <stdint.h>

extern volatile uint32_t sink;

uint32_t from_other_file(uint32_t value);

static inline __attribute__((always_inline)) uint32_t innermost(uint32_t value)
{
    sink = value * 7;
    return sink >> 3;
}
