/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A second file for optimised.c, with a static function of the same name as one there. */
#include "optimised.h"

static __attribute__((noinline)) void namesake(void)
{
    sink = sink / 5 + 2;
}

uint32_t from_other_file(uint32_t value)
{
    namesake();
    return innermost(value) + 1;
}
