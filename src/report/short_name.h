/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Long C++ and Rust names. */
#pragma once

/* Leaves out the least telling parts until `width` characters suffice. Use g_free(). */
char *short_name(const char *name, unsigned width);

/* Without return type, template arguments and parameters. Use g_free(). */
char *bare_name(const char *name);
