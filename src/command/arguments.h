/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Typed arguments and `-option value` pairs. An error calls the value `what`. */
#pragma once

#include "base/number.h"
#include "command/command.h"

/* A number that may have a fraction. */
bool parse_real(const char *text, const char *what, double min, double max, double *number,
                GError **error);

/* Argument `index` of the call. If there are not so many, these succeed and change nothing. */
bool arg_u64(const Call *call, unsigned index, const char *what, uint64_t *number, GError **error);
bool arg_unsigned(const Call *call, unsigned index, const char *what, unsigned min, unsigned max,
                  unsigned *number, GError **error);
bool arg_switch(const Call *call, unsigned index, const char *what, bool *on, GError **error);
bool arg_choice(const Call *call, unsigned index, const char *what, const char *const *choices,
                unsigned *choice, GError **error);

typedef struct Option Option;

/* An option as it was given. */
typedef struct {
    const Option *option;
    const char *text;        /* its first value; NULL for a flag */
    Jim_Obj *const *objects; /* all its values; NULL when it comes from the command line */
} OptionValue;

/* A table ends with {0}. */
struct Option {
    const char *name;  /* with its dash: "-irlen" */
    const char *usage; /* a word for each value: "BITS", "NAME SCRIPT"; NULL for a flag */
    bool (*set)(void *object, const OptionValue *value, GError **error);
    char *(*get)(const void *object, const Option *option); /* for cget; may be NULL */
    const char *help;                                       /* may be NULL */
    int variant; /* tells apart the rows that share functions */
};

/* A table, and the object that its functions get. A list of these ends with {0}. */
typedef struct {
    const Option *table;
    void *object;
} OptionSet;

/* Applies the arguments from `first` on, in order. After a failure the earlier ones stay set. */
bool call_set_options(const Call *call, unsigned first, const Option *table, void *object,
                      GError **error);

/* Makes the value of the option that argument `index` names the result. */
bool call_get_option(Call *call, unsigned index, const Option *table, const void *object,
                     GError **error);

/* The same two over several tables. */
bool call_apply_options(const Call *call, unsigned first, const OptionSet *sets, GError **error);
bool call_query_option(Call *call, unsigned index, const OptionSet *sets, GError **error);

/* Prints each option with its value and its help, which all of them must have. */
void call_describe_options(Call *call, const OptionSet *sets);
