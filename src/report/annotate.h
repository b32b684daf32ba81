/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's source and instructions, each instruction with its share of the samples. */
#pragma once

#include "report/render.h"

/*
 * Appends every copy of `function`, clones and inlined ones included; or if that is NULL, of the
 * busiest function. It may be given in any way that symbols_find_sites() takes. Without a
 * disassembler, it warns and shows the source alone.
 */
bool annotate(GString *out, const Profile *profile, Symbols *symbols, const char *function,
              const TextStyle *style, GError **error);
