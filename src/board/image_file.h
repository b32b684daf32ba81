/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Firmware images: ELF, Intel HEX, Motorola S-records and raw binary. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint64_t address;
    GByteArray *bytes;
} ImageSection;

/*
 * Returns the ImageSections of a file, in its order, with `offset` added to their addresses. A raw
 * binary starts at 0. `type` is "elf", "ihex", "s19" or "bin"; with NULL the contents decide.
 */
GArray *image_file_read(const char *path, const char *type, uint64_t offset, GError **error);
