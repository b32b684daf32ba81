/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names that a session's commands go by. */
#pragma once

#include "command/command.h"

/* One or more words that name a command, a group of commands, or both. */
typedef struct {
    char *name;
    const Command *command; /* NULL for a mere group, alias or procedure */
    void *data;
    const CommandAlias *alias;
    bool alias_noted;
    bool of_object;     /* one of the many copies under targets, debug ports and the like */
    char *usage, *help; /* the row's, or what a script added; NULL if there is none */
} CommandName;

typedef struct Registry Registry;

Registry *registry_new(void);
void registry_free(Registry *registry);

/* Adds the name and the groups above it, unless they are there. The registry owns them. */
CommandName *registry_add(Registry *registry, const char *name);

/*
 * Follows `words` down from `first`, through aliases. Returns the longest name that has a command,
 * or else the last group reached. Sets *used to the number of words that this took.
 */
CommandName *registry_resolve(Registry *registry, CommandName *first, const char *const *words,
                              unsigned count, unsigned *used);

/* What `name` stands for if it is an alias, or else itself. */
const char *registry_spelling(const Registry *registry, const char *name);

/* The documented names that begin with `prefix`, in order. Free the array only. */
GPtrArray *registry_list(const Registry *registry, const char *prefix);

/* "NAME USAGE" */
void command_name_append_synopsis(const CommandName *name, GString *out);

Registry *session_registry(const Session *session);
