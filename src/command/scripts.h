/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding and reading config files. */
#pragma once

#include "command/session.h"

/* Registers `find`, `source` and their relatives. The session owns the result. */
Scripts *scripts_new(Session *session);

/* For `-s`: searched before the standard folders, in the order added. */
void scripts_prefer_folder(Scripts *scripts, const char *folder);

/* Whether `find` would find it. */
bool scripts_have(const Scripts *scripts, const char *name);

/*
 * In place: drops a byte order mark, and makes every line end in LF. Refuses text that nests so
 * deeply that Jim, which recurses, would run out of stack.
 */
bool script_prepare(char *text, GError **error);
