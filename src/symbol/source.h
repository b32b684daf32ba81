/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of the source files that debug information names. */
#pragma once

#include "symbol/symbols.h"

typedef struct Sources Sources;

/* Reading a file that is newer than all the ELF files gives a warning. */
Sources *sources_new(const Symbols *symbols);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/*
 * Line `line`, counted from 1, without its line ending: untrusted bytes that live as long as
 * `sources`. NULL past the end, or if `path` is not a readable, regular file of at most 16 MiB.
 */
const char *sources_line(Sources *sources, const char *path, unsigned line);
