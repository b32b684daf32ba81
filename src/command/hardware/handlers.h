/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The scripts that `configure -event` attaches to a target, a TAP or a trace port. */
#pragma once

#include "command/session.h"

/* `events` are the names that there are; they end with NULL and are borrowed. */
Handlers *handlers_new(Session *session, const char *const *events);
void handlers_free(Handlers *handlers);

bool handlers_check_name(const Handlers *handlers, const char *event, GError **error);

/* From the two words NAME SCRIPT. An empty script removes the handler. */
bool handlers_set(Handlers *handlers, Jim_Obj *const *words, GError **error);

/* NULL if there is none. */
Jim_Obj *handlers_get(const Handlers *handlers, const char *event);

/* Returns false if there is a script and it fails, which is logged as that of `owner`. */
bool handlers_run(const Handlers *handlers, const char *event, const char *owner);

/* Whether the call's arguments from `first` on are `-event NAME`, which handlers_query() answers.
 */
bool handlers_asked_for(const Call *call, unsigned first);
bool handlers_query(const Handlers *handlers, Call *call, GError **error);

/* Prints a row for each handler. */
void handlers_list(const Handlers *handlers, Call *call);
