/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which USB device the user means. A field that is NULL or empty matches any device. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint16_t vendor, product;
} UsbId;

typedef struct {
    GArray *ids; /* UsbId */
    char *serial;
    char *product;
    char *location; /* BUS-PORT[.PORT]... */
} UsbFilter;
