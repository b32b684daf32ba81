/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/clocks.h"

#include <string.h>

/* Eight cycles are handled as one word, since a blocking probe's wire rests meanwhile. */
#define EVERY_BYTE UINT64_C(0x0101010101010101)
#define BIT_N_OF_BYTE_N UINT64_C(0x8040201008040201)
#define BYTES_TO_TOP_BITS UINT64_C(0x0102040810204080)

/* Bit N tells whether cycle N has the flag. It looks at eight, or at fewer if `count` says so. */
static uint8_t gather(const uint8_t *cycles, size_t count, uint8_t flag)
{
    uint64_t word = 0;
    if (count >= sizeof word)
        memcpy(&word, cycles, sizeof word);
    else
        memcpy(&word, cycles, count);
    return (GUINT64_FROM_LE(word) >> __builtin_ctz(flag) & EVERY_BYTE) * BYTES_TO_TOP_BITS >> 56;
}

/* The reverse: sets the flag in cycle N if bit N is set. */
static void scatter(uint8_t *cycles, size_t count, uint8_t flag, uint8_t bits)
{
    uint64_t picked = bits * EVERY_BYTE & BIT_N_OF_BYTE_N;
    uint64_t flags = ((picked + 0x7F * EVERY_BYTE) >> 7 & EVERY_BYTE) * flag, word;
    if (count >= sizeof word) {
        memcpy(&word, cycles, sizeof word);
        word |= GUINT64_TO_LE(flags);
        memcpy(cycles, &word, sizeof word);
        return;
    }
    for (size_t i = 0; i < count; i++)
        cycles[i] |= flags >> 8 * i;
}

Clocks *clocks_new(void)
{
    Clocks *clocks = g_new0(Clocks, 1);
    clocks->cycles = g_byte_array_new();
    return clocks;
}

void clocks_free(Clocks *clocks)
{
    if (!clocks)
        return;
    g_byte_array_unref(clocks->cycles);
    g_free(clocks);
}

size_t clocks_repeat(Clocks *clocks, uint8_t flags, size_t count)
{
    size_t position = clocks->cycles->len;
    if (count) {
        g_byte_array_set_size(clocks->cycles, position + count);
        memset(clocks->cycles->data + position, flags, count);
    }
    return position;
}

size_t clocks_send(Clocks *clocks, uint8_t flags, uint64_t bits, unsigned count)
{
    size_t position = clocks_repeat(clocks, flags, count);
    for (unsigned i = 0; i < count; i += 8)
        scatter(clocks->cycles->data + position + i, count - i, CLOCK_OUT, bits >> i);
    return position;
}

uint64_t clocks_captured(const Clocks *clocks, size_t position, unsigned count)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i += 8)
        bits |= (uint64_t)gather(clocks->cycles->data + position + i, count - i, CLOCK_IN) << i;
    return bits;
}

size_t clocks_run_length(const Clocks *clocks, size_t position, uint8_t mask, size_t limit)
{
    const uint8_t *cycles = clocks->cycles->data + position;
    limit = MIN(limit, clocks->cycles->len - position);
    size_t length = 0;
    while (length < limit && ((cycles[length] ^ cycles[0]) & mask) == 0)
        length++;
    return length;
}

void clocks_pack(const Clocks *clocks, size_t position, size_t count, uint8_t flag, uint8_t *bits)
{
    for (size_t i = 0; i < count; i += 8)
        bits[i / 8] = gather(clocks->cycles->data + position + i, count - i, flag);
}

void clocks_unpack(Clocks *clocks, size_t position, size_t count, const uint8_t *bits)
{
    for (size_t i = 0; i < count; i += 8)
        scatter(clocks->cycles->data + position + i, count - i, CLOCK_IN, bits[i / 8]);
}
