/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives each sample of one core its call stack, while the source holds the core halted. */
#pragma once

#include "capture/source.h"
#include "symbol/symbols.h"

/*
 * Hooks into a source that halts. Borrows the symbols, and does no I/O. `memory` is where else
 * stacks may lie, if anywhere.
 */
HaltHook *stacks_open(Source *source, const Symbols *symbols, AddressRange memory, GError **error);
void stacks_free(HaltHook *hook);
