/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profiles to and from files. */
#pragma once

#include "report/query.h"

/* All zero gives the defaults. */
typedef struct {
    const char *format; /* such as "gmon"; NULL chooses by the file's name */
    Symbols *symbols;   /* borrowed; NULL gives addresses only */

    Query query; /* `per` matters to the formats that hold a report */

    bool ranged; /* keep only samples with start <= PC < end; their seconds stay as they are */
    uint64_t start, end;

    /* The layout of a gmon file. */
    unsigned bucket_size; /* bytes, even; 0 for 2 */
    unsigned pc_size;     /* 4 or 8; 0 for the ELF's, or else the core's */
    bool endian_given;    /* else the ELF's, or else the core's */
    Endian endian;
} SaveOptions;

/* Whether the options make sense in themselves. */
bool format_check_options(const SaveOptions *options, GError **error);

/* For use before sampling: the options are sound and `path` can be written. Changes no file. */
bool format_check(const char *path, const SaveOptions *options, GError **error);

/*
 * The file appears whole or not at all: a failure leaves an older one intact. gmon holds one core,
 * so several go to PATH.CORE each. Logs those names and any samples left out, and fails if that
 * would be all of them.
 */
bool format_save(const Profile *profile, const char *path, const SaveOptions *options,
                 GError **error);

/* Whether format_save() would leave a file of all the samples, which format_load() reads. */
bool format_keeps_samples(const char *path, const SaveOptions *options);

/* What format_save() writes, for a message: `path`, or PATH.* for several files. Use g_free(). */
char *format_describe_saved(const Profile *profile, const char *path, const SaveOptions *options);

/*
 * Reads pprof and gmon files, known by their content, and adds them up. `paths` ends with NULL.
 * Names embedded in the files are added to `symbols`. An error names the file and the cause.
 */
Profile *format_load(const char *const *paths, Symbols *symbols, GError **error);

/* Also reads raw SWO captures, if `swo_rate` says how many samples they have for a second. */
Profile *format_load_with_swo(const char *const *paths, double swo_rate, Symbols *symbols,
                              GError **error);
