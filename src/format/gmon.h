/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gmon.out, as GNU gprof reads it. Every integer is in the program's byte order. */
#pragma once

#include "format/format.h"

#define GMON_MAGIC "gmon"
#define GMON_VERSION 1
#define GMON_SPARE_SIZE 12

/*
 * Where the counts of a file are not what they seem, the header's spare bytes, which gprof ignores,
 * hold this mark, a byte of GmonNote flags, and the number of samples as 64 bits.
 */
#define GMON_NOTE_MARK "ocd"
typedef enum {
    GMON_BINS_MULTIPLIED = 1 << 0,
    GMON_ARCS_SAMPLED = 1 << 1, /* they come from stacks, and count no calls */
} GmonNote;

#define GMON_DIMENSION "seconds"
#define GMON_DIMENSION_SIZE 16 /* a name of 15 characters, and its abbreviation */
#define GMON_BIN_SIZE 2
#define GMON_MAX_BUCKET_SIZE 65536

typedef enum {
    GMON_HISTOGRAM,
    GMON_ARC,
    GMON_BASIC_BLOCKS,
} GmonTag;

/* `profile` has one core. Logs the samples whose address the layout cannot hold. */
GBytes *gmon_encode(const Profile *profile, const SaveOptions *options, GError **error);

/* Whether `content` looks like the GNU layout or one of the two from BSD. */
bool gmon_recognise(GBytes *content);

/* Reads recognised `content` into the empty `profile`. Warnings of its flaws call it `name`. */
bool gmon_decode(GBytes *content, const char *name, Profile *profile, GError **error);
