/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a little of the hottest code with the profile, to tell later whether an ELF is what ran. */
#pragma once

#include "capture/totals.h"

void fingerprint_collect(Totals *totals, unsigned core, Target *target);
