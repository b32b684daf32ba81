/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps some of the code that ran, so that a report can tell whether an ELF file is that code. */
#pragma once

#include "sampler/results.h"

/* Does without them if they cannot be read. Needs the lock. */
void witnesses_collect(Results *results, unsigned core, Target *target);
