/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware's data: where its variables are, and how its structures are laid out. */
#pragma once

#include "symbol/image.h"
#include "symbol/scalar.h"

typedef enum {
    DATUM_POINTER,
    DATUM_ARRAY,
    DATUM_OTHER,
} DatumKind;

/* A variable, or a part of one. */
typedef struct {
    uint64_t address; /* behind a pointer, the offset from where that points */
    uint64_t size;
    DatumKind kind;
    const void *type; /* private */
} Datum;

/* A data symbol. */
typedef struct {
    uint64_t address, size;
    const char *name;
} DataSymbol;

/* Whether DWARF describes a variable of that name at file scope. */
bool image_has_variable(const Image *image, const char *name);

/* `path` is such a variable, and then any members and indexes: "kernel.cpus[0].current". */
bool image_find_datum(const Image *image, const char *path, Datum *datum, GError **error);

/* From now on `pointer` points to the structure, or the typedef, of that name. */
bool image_cast_pointer(const Image *image, Datum *pointer, const char *name, GError **error);

/* `path` starts with a member of the structure that `pointer` points to. */
bool image_find_member(const Image *image, const Datum *pointer, const char *path, Datum *member,
                       GError **error);

/* For scalar_find(). False without an error if the file has no such variable. */
bool image_find_scalar(const Image *image, const char *path, Scalar *scalar, GError **error);

/* All DataSymbols, by address. Their names live as long as the image. */
GArray *image_data_symbols(const Image *image);

/* Looks in the symbol table alone, so it also finds what a linker script defines. */
bool image_find_symbol(const Image *image, const char *name, uint64_t *address);

/* Whether the address lies in a section that takes up memory on the target. */
bool image_allocates(const Image *image, uint64_t address);
