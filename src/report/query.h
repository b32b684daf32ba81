/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a user asks of a profile: which samples to keep, and for which unit of work. */
#pragma once

#include "profile/profile.h"
#include "symbol/symbols.h"

#define MAX_FILTERS 32
#define PER_PASS "pass"

typedef enum {
    FILTER_TASK,
    FILTER_EXCEPTION,
    FILTER_CORE,
    FILTER_FUNCTION, /* anywhere on the stack */
    FILTER_KEY_COUNT,
} FilterKey;

typedef struct {
    FilterKey key;
    const char *value; /* interned */
} Filter;

/* Plain values, which may be copied. All zero asks for everything. */
typedef struct {
    Filter filters[MAX_FILTERS]; /* a sample must match one of those of each key */
    unsigned filter_count;
    const char *per; /* PER_PASS or a watched counter; NULL for neither */
} Query;

/* `text` is KEY=VALUE. */
bool query_add_filter(Query *query, const char *text, GError **error);

bool query_filters_by(const Query *query, FilterKey key);

/* Whether a function filter names it. */
bool query_names_function(const Query *query, const char *function);

/*
 * An array that tells for each entry whether it matches; use g_free(). If a filter matches no
 * sample, the error says what there is instead.
 */
bool *query_match(const Query *query, const Profile *profile, Symbols *symbols, GError **error);

/* A new profile of the matching samples, and of the matching cores. */
Profile *profile_select(const Profile *profile, Symbols *symbols, const Query *query,
                        GError **error);

typedef struct {
    const char *name; /* as in Query.per */
    const Work *work;
    double count; /* of units in the profile's run time */
} WorkUnit;

/* Fails unless the unit was counted throughout the profile. */
bool profile_work_unit(const Profile *profile, const char *name, WorkUnit *unit, GError **error);
