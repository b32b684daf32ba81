/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Help and completion, from the command rows. */
#pragma once

#include "command/session.h"

void help_commands_register(Session *session);

/*
 * What `start`, the beginning of a command, may become when its last word is complete. Sorted;
 * free with g_strfreev().
 */
GStrv help_complete(Session *session, const char *start);
