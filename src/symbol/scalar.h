/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A variable of the firmware, or a part of one, that holds a single number at a fixed address. */
#pragma once

#include "symbol/symbols.h"

typedef enum {
    SCALAR_INTEGER, /* also a character or a pointer, and whatever has no type in the file */
    SCALAR_BOOL,
    SCALAR_ENUM,
    SCALAR_FLOAT, /* IEEE 754, of 4 or 8 bytes */
} ScalarKind;

typedef struct {
    int64_t value;
    const char *name; /* untrusted; interned */
} Enumerator;

/* It does not depend on the Symbols that it came from. */
typedef struct {
    uint64_t address;
    unsigned size; /* bytes to read there: 1 to 8 */
    Endian endian;
    ScalarKind kind;
    bool is_signed;
    unsigned shift, bits; /* where the value lies in the number read: all of it, or a bit-field */
    GArray *enumerators;  /* Enumerator; empty for other kinds */
} Scalar;

/*
 * `expression` is a variable, and then any members and indexes: "motor.current[1]". The variable
 * may be qualified by namespaces, classes or its function ("pid::step::count"), and by its file
 * ("uart.c:count"); it must be, if there are namesakes. A structure with only one member, such as
 * an atomic, stands for that member. Without DWARF, a data symbol of 1, 2, 4 or 8 bytes is taken
 * for an unsigned integer. An error names the cause, but not the expression.
 */
Scalar *scalar_find(const Symbols *symbols, const char *expression, GError **error);
void scalar_free(Scalar *scalar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scalar, scalar_free)

/* From the `size` bytes at its address. Integers beyond 2^53 are rounded. */
double scalar_value(const Scalar *scalar, const uint8_t *bytes);

/* NULL if the value has no name. */
const char *scalar_enumerator(const Scalar *scalar, double value);
