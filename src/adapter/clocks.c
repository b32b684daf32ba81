/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/clocks.h"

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
    for (unsigned i = 0; i < count; i++)
        clocks->cycles->data[position + i] |= bits >> i & 1 ? CLOCK_OUT : 0;
    return position;
}

uint64_t clocks_captured(const Clocks *clocks, size_t position, unsigned count)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i++)
        bits |= (uint64_t)((clocks->cycles->data[position + i] & CLOCK_IN) != 0) << i;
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
    memset(bits, 0, (count + 7) / 8);
    for (size_t i = 0; i < count; i++)
        bits[i / 8] |= ((clocks->cycles->data[position + i] & flag) != 0) << i % 8;
}

void clocks_unpack(Clocks *clocks, size_t position, size_t count, const uint8_t *bits)
{
    for (size_t i = 0; i < count; i++)
        clocks->cycles->data[position + i] |= bits[i / 8] >> i % 8 & 1 ? CLOCK_IN : 0;
}
