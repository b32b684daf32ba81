/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text from users and targets. */
#pragma once

/*
 * A copy that cannot steer a terminal: control characters other than newline and tab, and bytes
 * that are not UTF-8, are spelled \xNN. CR LF becomes LF. Free with g_free().
 */
char *text_for_terminal(const char *text);
