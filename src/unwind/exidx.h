/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arm's exception tables, .ARM.exidx and .ARM.extab (Exception Handling ABI, sections 6 and 10).
 * They describe a function's frame as it is at its calls, and not in a prologue or an epilogue.
 */
#pragma once

#include "unwind/table.h"

/* The index of the image's tables, to be freed with g_array_unref(). Empty without any. */
GArray *exidx_read(const Image *image);

/* `address` is the file's own. False where the tables say nothing that can be followed. */
bool exidx_find(const Image *image, GArray *index, uint64_t address, FrameRules *frame);
