/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What readers put into a profile passes through here. The limits bound its memory, and keep every
 * later sum from overflowing whatever a file claims.
 */
#pragma once

#include "profile/profile.h"

#define MAX_STACK_DEPTH 4096
#define MAX_EXCEPTION 65535
#define MAX_DAYS 200
#define MAX_TIME ((uint64_t)SECOND * 60 * 60 * 24 * MAX_DAYS)

/* For files that name no core. */
#define UNNAMED_CORE "cpu"

/* Like profile_core_index(). */
bool intake_core(Profile *profile, const char *name, unsigned *index, GError **error);

/* Adds samples, in no group, to an entry and to its core. */
bool intake_samples(Profile *profile, const SampleKey *key, uint64_t samples, uint64_t nanoseconds,
                    GError **error);

/* Checks all totals. Two profiles that pass can be merged. */
bool intake_check(const Profile *profile, GError **error);
