/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Long C++ and Rust names, for a terminal. */
#pragma once

/* Leaves out the least telling parts until `width` characters suffice. Use g_free(). */
char *short_name(const char *name, unsigned width);
