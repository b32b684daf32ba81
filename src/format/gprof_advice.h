/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gprof silently gives some samples to the wrong function. */
#pragma once

#include "format/format.h"

/*
 * If that will happen to the gmon file just written from `profile`, warns, and writes the symbol
 * file for `gprof -S` that mends it to PATH.sym. Does nothing without an ELF.
 */
void advise_on_gprof(const Profile *profile, const char *path, Symbols *symbols);
