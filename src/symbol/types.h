/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows members and indexes through DWARF's types. */
#pragma once

#include "symbol/die.h"
#include "symbol/variables.h"

/* A variable or a part of one, on the way along a path. */
typedef struct {
    Dwarf *dwarf;
    uint64_t address;
    Dwarf_Die type;     /* without typedefs and qualifiers */
    unsigned dimension; /* of an array: how many indexes have been given */
    Dwarf_Die member;   /* the last one entered, which may be a bit-field */
} Cursor;

/* The first entry at file scope, in any unit, that has that tag and name and is `wanted`. */
bool find_entry(Dwarf *dwarf, int tag, const char *name, bool (*wanted)(Dwarf_Die *),
                Dwarf_Die *found);

/* Moves on to the type of `owner`. False if that is not described. */
bool cursor_take_type(Cursor *cursor, Dwarf_Die owner);

/* `path` is any members and indexes: ".cpus[0].current". The first dot may be left out. */
bool cursor_follow(Cursor *cursor, const char *path, GError **error);

bool cursor_datum(Cursor *cursor, Datum *datum, GError **error);

/* The scalar's `endian` must be set already. */
bool cursor_scalar(Cursor *cursor, Scalar *scalar, GError **error);
