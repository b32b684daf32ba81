/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names, paths and source lines come from files and targets, and must stay text. */
#pragma once

#include <glib.h>

/*
 * Appends `text` as one line of valid UTF-8. Control characters, invisible formatting characters
 * and stray bytes become `\xNN`.
 */
void append_printable(GString *out, const char *text);

/* The same as a new string. */
char *printable(const char *text);
