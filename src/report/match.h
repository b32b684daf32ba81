/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the ELF files are the ones that the target ran. */
#pragma once

#include "profile/profile.h"
#include "symbol/image.h"
#include "symbol/symbols.h"

/* Fails unless a core of that architecture, with addresses of so many bytes, can run the ELF. */
bool check_can_run(const Image *image, const char *architecture, unsigned address_size,
                   GError **error);

/*
 * Of a profile of one core: the ELF that holds most of its time, else the first for just that kind
 * of core, else NULL.
 */
const Image *main_program(const Profile *profile, const Symbols *symbols);

/*
 * A sentence for each ELF that is stripped or whose code differs from what was read from the
 * target, and one if they hold next to none of the samples. Without an ELF, those that came with
 * the embedded names. Free with g_strfreev().
 */
GStrv symbol_warnings(const Profile *profile, const Symbols *symbols);

/* Fails if an ELF is for an architecture that no core has, and else logs the warnings. */
bool check_symbols_match(const Profile *profile, Symbols *symbols, GError **error);
