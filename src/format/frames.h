/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stacks as people read them: by name, outermost first, under their core, task and exception. */
#pragma once

#include "profile/profile.h"
#include "symbol/symbols.h"

/* A function, or a name in brackets that stands in a stack like one. */
typedef struct {
    const char *name; /* untrusted */
    const char *home; /* tells namesakes apart; may be NULL */
    unsigned index;   /* in Namer.routines */
} Routine;

typedef struct {
    const Routine *routine;
    const char *file; /* NULL when unknown */
    unsigned line;    /* 0 when unknown */
    uint64_t address; /* 0 for what is not code */
} Step;

typedef struct {
    const Profile *profile;
    Symbols *symbols;
    GPtrArray *routines; /* Routine, in order of first appearance */

    /* Private. */
    GHashTable *routine_set;
    GStringChunk *names;
    GArray *steps;
} Namer;

Namer *namer_new(const Profile *profile, Symbols *symbols);
void namer_free(Namer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Namer, namer_free)

/* Both return at least one Step, outermost first, in an array that the next call reuses. */
const GArray *namer_stack(Namer *namer, const SampleKey *key);
const GArray *namer_address(Namer *namer, uint64_t address);

/* The path of the first ELF file, or NULL. */
const char *first_elf(const Symbols *symbols);
