/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers and choices as users type them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Decimal, or hexadecimal after 0x. An error calls the number `what`. */
bool parse_unsigned(const char *text, const char *what, uint64_t min, uint64_t max,
                    uint64_t *number, GError **error);

typedef struct {
    uint64_t start, end; /* the end is not in it */
} AddressRange;

/* START-END. */
bool parse_range(const char *text, const char *what, AddressRange *range, GError **error);

/* A TCP port, or 0. */
bool parse_port(const char *text, uint16_t *port, GError **error);

/* on/off, enable/disable, true/false, yes/no or 1/0. */
bool parse_switch(const char *text, const char *what, bool *on, GError **error);

/* The index of `text` in `choices`, which ends with NULL. */
bool parse_choice(const char *text, const char *what, const char *const *choices, unsigned *index,
                  GError **error);
