/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a report's header. */
#pragma once

#include "report/tally.h"

/* Whether the core slept, as measured or else as inferred from the code at the PC. */
bool entry_asleep(const Profile *profile, const Symbols *symbols, const ProfileEntry *entry);

/* Whether that takes the code, and an ELF has it. */
bool can_infer_sleep(const Profile *profile, const Symbols *symbols, const ProfileEntry *entry);

/* In the kernel's idle task, and not in an interrupt that was taken from it. */
bool entry_idle(Symbols *symbols, const ProfileEntry *entry);

Summary summary_of(const Profile *profile, Symbols *symbols, const Whole *whole);
