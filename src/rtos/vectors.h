/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The handlers of a core's exceptions, from the vector table that it uses, and their code. */
#pragma once

#include "symbol/symbols.h"
#include "target/target.h"

typedef struct Vectors Vectors;

/* For a type of core that has an ExceptionModel. */
Vectors *vectors_new(Target *target, const Symbols *symbols);
void vectors_free(Vectors *vectors);

/* 0 when unknown. This reads the target, so no burst may be in flight. */
uint64_t vectors_handler(Vectors *vectors, unsigned exception);

/* The one exception, of those that have been asked about, whose handler alone leads there; or 0. */
unsigned vectors_owner(const Vectors *vectors, const Function *function);
