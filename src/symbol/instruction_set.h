/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The former spelling of image_waits_at(), until its last caller has changed. */
#pragma once

#include "symbol/image.h"

typedef struct {
    bool (*waits)(const Image *image, uint64_t address);
} InstructionSet;

static inline const InstructionSet *instruction_set(const Image *image)
{
    static const InstructionSet set = {image_waits_at};
    return image->arch->waits ? &set : NULL;
}
