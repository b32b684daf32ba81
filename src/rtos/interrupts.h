/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells a handler from the task that it has interrupted, on a core that has no register for that.
 *
 * Such a core masks interrupts when it takes one, but so does a task in a critical section. The two
 * differ in their code: a task's functions are also seen with interrupts enabled, or asleep. Masked
 * code that is never seen so, and that runs on top of the idle task, is a handler's.
 */
#pragma once

#include "symbol/symbols.h"
#include "target/target.h"

typedef struct HandlerCode HandlerCode;

HandlerCode *handler_code_new(Target *target, const Symbols *symbols);
void handler_code_free(HandlerCode *code);

/* For a core that a sample has halted at `pc`. Learns from every call. */
bool handler_code_runs(HandlerCode *code, uint64_t pc, bool in_idle_task);
