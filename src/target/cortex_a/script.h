/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions for a halted core, and the values that go with them. A script is sent whole, without
 * waiting for the core. If the core turns out too slow for that, the script is run again, one
 * instruction at a time. So an instruction that must not run twice needs a script of its own.
 */
#pragma once

#include "target/cortex_a/core.h"

typedef struct Script Script;

Script *script_new(CortexA *core);
void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

void script_execute(Script *script, uint32_t opcode);

/* Writes a debug register, given by its offset. */
void script_write(Script *script, unsigned offset, uint32_t value);

/* A special register passes through the first general one. *value is good only after success. */
void script_get_register(Script *script, unsigned id, uint64_t *value);
void script_set_register(Script *script, unsigned id, uint64_t value);

/* ERROR_FAULT if the core refused an instruction. */
bool script_run(Script *script, GError **error);

/* Waits until the core has finished its instruction, starting from CortexA.status. */
bool script_await_idle(CortexA *core, GError **error);

/* Issues one instruction and waits for it, whatever is in the channel. */
bool script_execute_alone(CortexA *core, uint32_t opcode, GError **error);

/* Clears the errors and the words that a failure has left in the channel. Every run does so first.
 */
bool script_resync(CortexA *core, GError **error);

/*
 * Runs accesses to the channel that are not a script, among them a last read of DSCR, whose index
 * is `status_word`. Unless the core *kept_up, the words read are junk and not all were written.
 */
bool script_run_raw(CortexA *core, Batch *batch, size_t status_word, bool *kept_up, GError **error);

/* Appends a write of DSCR that enters or leaves stream mode. */
void script_add_mode(const CortexA *core, Batch *batch, bool streaming);
