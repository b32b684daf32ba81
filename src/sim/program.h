/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware: an ELF file's contents and the names of its functions. */
#pragma once

#include "base/error.h"
#include "sim/bus.h"

typedef struct {
    uint64_t start, end;
    char *name;
} Function;

/* Copies the file's segments into memory. `machine` is the EM_ number that it must have. Returns
 * its functions in address order, without overlaps. */
GArray *program_load(const char *path, unsigned machine, Bus *bus, GError **error);
