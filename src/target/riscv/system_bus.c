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
static Batch *plan(const Hart *hart, const Stretch *stretch)
{
    const Access wait = {.kind = ACCESS_SPIN, .count = hart->bus_cycles};
    Batch *batch = batch_new();
    batch_write(batch, DM_SBCS,
                SBCS_ERROR | SBCS_OUTRUN | g_bit_nth_lsf(stretch->width, -1) << SBCS_SIZE_SHIFT |
                    (stretch->into ? SBCS_READ_ON_ADDRESS : SBCS_AUTOINCREMENT));
    if (address_bits(hart) > 32)
        batch_write(batch, DM_SBADDRESS1, stretch->address >> 32);
    for (size_t i = 0, offset = 0; i < stretch->count; i++, offset += stretch->width) {
        if (stretch->into || i == 0)
            batch_write(batch, DM_SBADDRESS0, stretch->address + offset);
        if (stretch->from)
            batch_write(batch, DM_SBDATA0, load_le(stretch->from + offset, stretch->width));
        batch_add(batch, wait);
        if (stretch->into)
            batch_read(batch, DM_SBDATA0);
    }
    return batch;
}

bool system_bus_transfer(Hart *hart, const Stretch *stretch, GError **error)
{
    /* The low bits of sbcs stand for the widths of 1, 2 and 4 bytes. */
    if (!(hart->sbcs & stretch->width) ||
        (address_bits(hart) < 64 && stretch->address >> address_bits(hart)))
        return fail(error, ERROR_UNSUPPORTED, "the system bus cannot do that");
    g_autoptr(Batch) batch = plan(hart, stretch);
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
    for (size_t i = 0; stretch->into && i < stretch->count; i++)
        store_le(stretch->into + i * stretch->width, stretch->width, batch_word(batch, i));
    return true;
}
