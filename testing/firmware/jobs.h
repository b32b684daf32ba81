/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that a test orders through memory, so that its interval holds whole calls only. */
#pragma once

#include "burn.h"
#include "runtime/ocdprof.h"

typedef void (*Job)(void);

/* Marks a function that only the test refers to. */
#define JOB DISTINCT __attribute__((used)) void

Job volatile order;
volatile uint32_t ordered; /* set last, since a 64-bit pointer arrives in halves */
volatile uint32_t jobs_done;

OCDPROF_EXEMPT __attribute__((always_inline)) static inline _Noreturn void serve_orders(void)
{
    for (;; jobs_done++) {
        while (!ordered) {
        }
        order();
        ordered = 0;
    }
}
