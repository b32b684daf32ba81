/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives each sample of one core its call stack, while the source holds the core halted. */
#pragma once

#include "base/number.h"
#include "symbol/symbols.h"
#include "target/source.h"

/* Borrows the symbols. This does no I/O. `memory` is where else stacks may lie, if anywhere. */
Inspector *stack_inspector_new(Target *target, const Symbols *symbols, AddressRange memory,
                               GError **error);
void stack_inspector_free(Inspector *inspector);
