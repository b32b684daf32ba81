/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bit fields. */
#pragma once

#include <stdint.h>

#define BIT(number) (UINT32_C(1) << (number))

/* What the board returns wherever the architecture promises nothing. */
#define POISON UINT32_C(0xBAADF00D)

/* `count` is 0 to 64. */
static inline uint64_t low_bits(uint64_t value, unsigned count)
{
    return count < 64 ? value & ((UINT64_C(1) << count) - 1) : value;
}

/* Bits `high` down to `low`, as the manuals name them. */
static inline uint32_t field(uint64_t value, unsigned high, unsigned low)
{
    return low_bits(value >> low, high - low + 1);
}

/* `old`, with the bits in `mask` taken from `update`. */
static inline uint32_t merge(uint32_t old, uint32_t update, uint32_t mask)
{
    return (old & ~mask) | (update & mask);
}
