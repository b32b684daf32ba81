/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Search in arrays of things that lie at addresses. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* For sorting: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void *last_at_or_below(GArray *array, size_t field_offset, uint64_t address)
{
    size_t element_size = g_array_get_element_size(array);
    size_t low = 0, high = array->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (G_STRUCT_MEMBER(uint64_t, array->data + middle * element_size, field_offset) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? array->data + (low - 1) * element_size : NULL;
}

/* The last element that starts at or below `at`, or NULL. `Type` is sorted by its `address`. */
#define LAST_AT_OR_BELOW(array, Type, at)                                                          \
    ((Type *)last_at_or_below(array, offsetof(Type, address), at))
