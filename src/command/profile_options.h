/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of `profile`, which are the command line's too. */
#pragma once

#include "capture/profiler.h"
#include "command/arguments.h"
#include "format/format.h"
#include "report/render.h"

#define MAX_ELVES 32
#define MAX_SOURCE_RULES 32

/* A command's first -elf, or -source-map, replaces the list that the command started with. */
typedef struct {
    const char *files[MAX_ELVES + 1];               /* interned FILE[@OFFSET] */
    const char *source_rules[MAX_SOURCE_RULES + 1]; /* interned OLD=NEW */
    bool given, rules_given;                        /* by the present command */
} ElfList;

Symbols *elf_list_open(const ElfList *elves, GError **error);

/* For RankingOptions.top, until --top is given. */
#define ROWS_NOT_CHOSEN UINT_MAX

typedef struct {
    const char *view; /* NULL for the default */
    unsigned top;     /* or ALL_ROWS */
    Query query;
} RankingOptions;

/* Plain values, which may be copied. */
typedef struct {
    CaptureOptions capture;
    const char *targets; /* interned: a list of names, or "all"; NULL for the default */
    SaveOptions save;
    ElfList elves;
} ProfileSettings;

extern const ProfileSettings default_profile_settings;

extern const Option capture_options[]; /* of a CaptureOptions */
extern const Option target_options[];  /* of a ProfileSettings */
extern const Option save_options[];    /* of a SaveOptions */
extern const Option elf_options[];     /* of an ElfList */
extern const Option ranking_options[]; /* of a RankingOptions */
extern const Option only_options[];    /* of a Query */
extern const Option per_options[];     /* of a Query */

/* Their setters, for tables that need them under another name or by themselves. */
bool option_add_elf(void *elf_list, const OptionValue *value, GError **error);
bool option_set_top(void *ranking, const OptionValue *value, GError **error);

/* Of the `const char *` at the offset in the option's `variant`: interned, or NULL if empty. */
bool option_set_text(void *object, const OptionValue *value, GError **error);

/* Does nothing if it is watched already. */
bool capture_options_add_watch(CaptureOptions *options, const char *expression, GError **error);

/* The length of a capture, in seconds that may have a fraction. */
bool parse_duration(const char *text, Nanoseconds *duration, GError **error);
