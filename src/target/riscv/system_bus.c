/* SPDX-License-Identifier: GPL-2.0-or-later */
/* System Bus Access: the Debug Module as a bus master, which works while the hart runs. */
#include "target/riscv/hart.h"

enum {
    SBCS_ERROR = 7 << 12,
    SBCS_AUTOINCREMENT = 1 << 16,
    SBCS_SIZE_SHIFT = 17,
    SBCS_READ_ON_ADDRESS = 1 << 20,
    SBCS_BUSY = 1 << 21,
    SBCS_OUTRUN = 1 << 22,
};

static unsigned address_bits(const Hart *hart)
{
    return hart->sbcs >> 5 & 0x7F;
}

/*
 * Each read gets its address. Reading on data would halve the scans, but it either runs one word
 * past the end or needs a write to sbcs, which is forbidden while the bus may be busy.
 */
static Batch *plan(const Hart *hart, const MemoryBlock *block)
{
    const Access wait = {.kind = ACCESS_SPIN, .count = hart->bus_cycles};
    Batch *batch = batch_new();
    batch_write(batch, DM_SBCS,
                SBCS_ERROR | SBCS_OUTRUN | g_bit_nth_lsf(block->width, -1) << SBCS_SIZE_SHIFT |
                    (block->into ? SBCS_READ_ON_ADDRESS : SBCS_AUTOINCREMENT));
    if (address_bits(hart) > 32)
        batch_write(batch, DM_SBADDRESS1, block->address >> 32);
    for (size_t i = 0, offset = 0; i < block->count; i++, offset += block->width) {
        if (block->into || i == 0)
            batch_write(batch, DM_SBADDRESS0, block->address + offset);
        if (block->from)
            batch_write(batch, DM_SBDATA0, load_le(block->from + offset, block->width));
        batch_add(batch, wait);
        if (block->into)
            batch_read(batch, DM_SBDATA0);
    }
    return batch;
}

bool system_bus_transfer(Hart *hart, const MemoryBlock *block, GError **error)
{
    /* The low bits of sbcs stand for the widths of 1, 2 and 4 bytes. */
    if (!(hart->sbcs & block->width) ||
        (address_bits(hart) < 64 && block->address >> address_bits(hart)))
        return fail(error, ERROR_UNSUPPORTED, "the system bus cannot do that");
    g_autoptr(Batch) batch = plan(hart, block);
    size_t last = batch_read(batch, DM_SBCS);
    uint32_t sbcs;
    do {
        if (!dmi_run(hart->dmi, batch, error))
            return false;
        sbcs = batch_word(batch, last);
        if (!commands_await_clear(hart, DM_SBCS, SBCS_BUSY, &sbcs, error) ||
            (sbcs & SBCS_OUTRUN && !commands_slow_down(hart, &hart->bus_cycles, batch, error)))
            return false;
    } while (sbcs & SBCS_OUTRUN);

    if (sbcs == 0)
        return fail(error, ERROR_FAULT, "the Debug Module is locked or held in reset");
    if (sbcs & SBCS_ERROR)
        return fail(error, ERROR_FAULT, "the system bus answered with an error");
    for (size_t i = 0; block->into && i < block->count; i++)
        store_le(block->into + i * block->width, block->width, batch_word(batch, i));
    return true;
}
