/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source names for C, C++ and Rust symbols. */
#pragma once

#include <glib.h>

typedef struct Demangler Demangler;

Demangler *demangler_new(void);
void demangler_free(Demangler *demangler);

/*
 * The function as its author named it: without Rust's hash, and without the suffix that marks a
 * compiler's clone, such as ".constprop.0". `symbol` must outlive the demangler. The result lives
 * as long as the demangler.
 */
const char *demangle(Demangler *demangler, const char *symbol);
