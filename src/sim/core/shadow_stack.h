/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The true call stack of a core. It follows the calls and returns as they happen, and never looks
 * at the stack in memory or at unwind tables. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GArray *links;         /* outermost first */
    uint64_t next_return;  /* where the innermost call comes back to */
    GHashTable *suspended; /* the links of each thread that does not run, by its saved context */
} ShadowStack;

void shadow_stack_init(ShadowStack *stack);
void shadow_stack_clear(ShadowStack *stack);

/* Forgets every thread, as a reset does. */
void shadow_stack_reset(ShadowStack *stack);

/* The instruction at `site` has called a function. Telling of the same call twice does no harm. */
void shadow_stack_call(ShadowStack *stack, uint64_t site, uint64_t return_address, uint64_t sp);

/* The core has come to `next_return`. That is no return from deeper in the stack than the call. */
void shadow_stack_return(ShadowStack *stack, uint64_t sp);

/* An exception comes before the instruction at `pc`. `context` is where it saves the registers. */
void shadow_stack_interrupt(ShadowStack *stack, uint64_t pc, uint64_t context);

/* A handler returns to `pc` and the registers at `context`, which may be another thread's. */
void shadow_stack_resume(ShadowStack *stack, uint64_t pc, uint64_t context);

/* `pc`, then each calling or interrupted instruction: hexadecimal, with spaces between. */
char *shadow_stack_describe(const ShadowStack *stack, uint64_t pc);
