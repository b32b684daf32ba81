/* SPDX-License-Identifier: GPL-2.0-or-later */
/* pprof's format, which holds all of a profile. doc/formats.md describes how it is used. */
#pragma once

#include "format/format.h"

#define LABEL_CORE "core"
#define LABEL_TASK "task"
#define LABEL_IDLE_TASK "idle_task" /* 1, or absent */
#define LABEL_EXCEPTION "exception"
#define LABEL_EXCEPTION_NUMBER "exception_number" /* absent for 0, which pprof cannot keep */
#define LABEL_HANDLER "handler"
#define LABEL_STATE "state"
#define LABEL_STACK "stack"

#define STATE_BUSY "busy"
#define STATE_ASLEEP "asleep"
#define STATE_INVALID "invalid"
#define STATE_UNSAMPLED "unsampled"
#define STACK_CUT "cut"
#define STACK_ABSENT "absent" /* its run took none, but others in the file did */
#define STACK_NONE "none"     /* the one location only gives the sample a name */

#define UNIT_COUNT "count"
#define UNIT_NANOSECONDS "nanoseconds"

/* pprof prints every comment above every report, unless it starts with '#'. */
#define EXTRAS_PREFIX "#ocdprof:"
#define WARNING_PREFIX "ocdprof warns: "

/* Compressed. */
GBytes *pprof_encode(const Profile *profile, const SaveOptions *options, GError **error);

/* Reads uncompressed `content` into the empty `profile`, and its names into `symbols`. */
bool pprof_decode(GBytes *content, Profile *profile, Symbols *symbols, GError **error);

/* What pprof has no field for, as the text of a comment. */
char *extras_encode(const Profile *profile);

/* Such a comment, parsed. */
typedef struct json_t Extras;

/* Its keys "passes" and "watched". Decoding returns false if they are damaged. */
void extras_encode_work(Extras *extras, const Profile *profile);
bool extras_decode_work(Extras *extras, Profile *profile);

/* `text` follows EXTRAS_PREFIX. Adds the cores that it describes, as yet without totals. */
Extras *extras_open(const char *text, Profile *profile, GError **error);

/* Adds all the rest once the samples are in, unless another tool has changed those. */
bool extras_apply(Extras *extras, Profile *profile, GError **error);
