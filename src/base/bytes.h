/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Integers of 1 to 8 bytes in buffers, whatever the host's byte order and alignment. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum {
    ENDIAN_LITTLE,
    ENDIAN_BIG,
} Endian;

static inline uint64_t load_uint(const uint8_t *bytes, unsigned size, Endian endian)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | bytes[endian == ENDIAN_BIG ? i : size - 1 - i];
    return value;
}

static inline void store_uint(uint8_t *bytes, unsigned size, Endian endian, uint64_t value)
{
    for (unsigned i = 0; i < size; i++, value >>= 8)
        bytes[endian == ENDIAN_BIG ? size - 1 - i : i] = value;
}

static inline void append_uint(GByteArray *array, unsigned size, Endian endian, uint64_t value)
{
    uint8_t bytes[sizeof value];
    store_uint(bytes, size, endian, value);
    g_byte_array_append(array, bytes, size);
}

/* Probes are all little-endian. */

static inline uint64_t load_le(const uint8_t *bytes, unsigned size)
{
    return load_uint(bytes, size, ENDIAN_LITTLE);
}

static inline void store_le(uint8_t *bytes, unsigned size, uint64_t value)
{
    store_uint(bytes, size, ENDIAN_LITTLE, value);
}

static inline void append_le(GByteArray *array, unsigned size, uint64_t value)
{
    append_uint(array, size, ENDIAN_LITTLE, value);
}
