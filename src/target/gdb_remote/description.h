/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A server's target description: XML, in files that may include others. No I/O. */
#pragma once

#include "target/target.h"

#define LARGEST_DESCRIPTION_FILE (4 << 20)

/* Where the server keeps a register. */
typedef struct {
    unsigned number;
    size_t offset, size; /* bytes, in the reply to `g` */
} Slot;

typedef struct {
    Register reg; /* without an id */
    Slot slot;
} DescribedRegister;

/* Its strings are interned. */
typedef struct {
    const char *machine; /* GDB's name for the architecture; or NULL */
    GArray *registers;   /* DescribedRegister, by number: those that a Register can hold */
} Description;

/* Appends the file of that name to `xml`. */
typedef bool (*DescriptionFetch)(void *context, const char *name, GString *xml, GError **error);

/* Starts at "target.xml". */
Description *description_read(DescriptionFetch fetch, void *context, GError **error);
void description_free(Description *description);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Description, description_free)
