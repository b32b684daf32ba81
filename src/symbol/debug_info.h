/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines and inlined calls from DWARF. Damaged parts are passed over. */
#pragma once

#include "symbol/image.h"

/*
 * NULL if the file has no DWARF. The image's functions must have been read, and must outlive it.
 * May set its `debug_problem`.
 */
DebugInfo *debug_info_open(Image *image);
void debug_info_free(DebugInfo *info);

struct Dwarf *debug_info_dwarf(const DebugInfo *info);

/*
 * Appends the Frames at `address`, innermost first. Where DWARF describes no function, it returns
 * false, but still sets the file and line of `position` if it knows them.
 */
bool debug_info_frames(DebugInfo *info, uint64_t address, FrameDetail detail, GArray *frames,
                       Frame *position);

/* See image_function_entries() and image_find_line(). */
void debug_info_function_entries(DebugInfo *info, GArray *sites);
void debug_info_find_line(DebugInfo *info, LineSearch *search);
