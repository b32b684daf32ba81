/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A register is overwritten only after its value has reached the host, and the hart is resumed only
 * after the value is known to be back. So no failure, wherever it strikes, loses one.
 */
#include "target/riscv/hart.h"

static unsigned regno_of(unsigned slot)
{
    return slot == SLOT_PC ? CSR_DPC : REGNO_X0 + slot;
}

size_t scratch_add_reads(const Hart *hart, Batch *batch, uint64_t slots)
{
    size_t index = batch->reads;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (slots & SLOT_BIT(slot))
            commands_add_read(hart, batch, regno_of(slot), hart->xlen, 0);
    }
    return index;
}

void scratch_take_values(Hart *hart, const Batch *batch, size_t index, uint64_t slots)
{
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (!(slots & SLOT_BIT(slot)))
            continue;
        if (!(hart->dirty & SLOT_BIT(slot)))
            hart->values[slot] = commands_value(batch, index, hart->xlen);
        index += hart->xlen / 32;
    }
    hart->valid |= slots;
}

bool scratch_fetch(Hart *hart, uint64_t slots, GError **error)
{
    slots &= ~hart->valid;
    if (!slots)
        return true;
    g_autoptr(Batch) batch = commands_begin(hart);
    size_t index = scratch_add_reads(hart, batch, slots);
    if (!commands_run(hart, batch, error))
        return false;
    scratch_take_values(hart, batch, index, slots);
    return true;
}

bool scratch_save(Hart *hart, uint64_t slots, GError **error)
{
    if (hart->program_room == 0)
        return fail(error, ERROR_UNSUPPORTED, "the Debug Module has no program buffer");
    /* The specification lets a program clobber dpc only if abstract commands can reach it. */
    if (hart->abstract_csrs)
        slots |= SLOT_BIT(SLOT_PC);
    if (!scratch_fetch(hart, slots, error))
        return false;
    hart->dirty |= slots;
    return true;
}

bool scratch_restore(Hart *hart, GError **error)
{
    if (!hart->dirty)
        return true;
    g_autoptr(Batch) batch = commands_begin(hart);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (hart->dirty & SLOT_BIT(slot))
            commands_add_write(hart, batch, regno_of(slot), hart->xlen, hart->values[slot], 0);
    }
    if (!commands_run(hart, batch, error))
        return false;
    hart->dirty = 0;
    return true;
}

bool scratch_finish(Hart *hart, bool done, GError **error)
{
    if (hart->in_own_halt)
        return done;
    bool restored = scratch_restore(hart, done ? error : NULL);
    hart->valid = hart->dirty;
    return done && restored;
}

void scratch_invalidate(Hart *hart)
{
    hart->valid = hart->dirty = 0;
}
