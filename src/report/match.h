/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the ELF files are the ones that the target ran. */
#pragma once

#include "profile/profile.h"
#include "symbol/symbols.h"

/*
 * Fails if an ELF is for an architecture that no core has. Warns if its code differs from what was
 * read from the target, or if it holds next to none of the samples. Call it once for each command.
 */
bool check_symbols_match(const Profile *profile, Symbols *symbols, GError **error);
