/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every change to a debug register is recorded, to be undone at exit or redone after power-up. */
#include "target/cortex_a/core.h"

#define LOCK_KEY 0xC5ACCE55u
#define LSR_LOCKED (1u << 1)

typedef struct {
    SavedFor kind;
    uint64_t address;
    uint32_t mask, value, original;
    bool applied; /* else the write may have failed */
} SavedRegister;

static GArray *saved_registers(CortexA *core)
{
    if (!core->saved_registers)
        core->saved_registers = g_array_new(false, false, sizeof(SavedRegister));
    return core->saved_registers;
}

static SavedRegister *find_saved(CortexA *core, SavedFor kind, uint64_t address)
{
    for (unsigned i = 0; i < saved_registers(core)->len; i++) {
        SavedRegister *saved = &g_array_index(core->saved_registers, SavedRegister, i);
        if (saved->kind == kind && saved->address == address)
            return saved;
    }
    return NULL;
}

static bool set_bits(CortexA *core, const SavedRegister *saved, uint32_t value, GError **error)
{
    uint32_t word = 0;
    if (saved->mask != UINT32_MAX && !mem_ap_read_word(core->ap, saved->address, &word, error))
        return false;
    word = (word & ~saved->mask) | (value & saved->mask);
    if (saved->address == core->base + DBG_DSCR)
        core->status = word;
    return mem_ap_write_word(core->ap, saved->address, word, error);
}

static bool apply(CortexA *core, SavedRegister *saved, GError **error)
{
    saved->applied = set_bits(core, saved, saved->value, error);
    return saved->applied;
}

static SavedRegister *add_saved(CortexA *core, SavedRegister saved)
{
    g_array_append_val(core->saved_registers, saved);
    return &g_array_index(core->saved_registers, SavedRegister, core->saved_registers->len - 1);
}

bool cortex_a_save_and_set(CortexA *core, SavedFor kind, uint64_t address, uint32_t mask,
                           uint32_t value, GError **error)
{
    SavedRegister *saved = find_saved(core, kind, address);
    if (saved && saved->applied && saved->value == value)
        return true;
    if (!saved) {
        uint32_t original;
        if (!mem_ap_read_word(core->ap, address, &original, error))
            return false;
        saved = add_saved(core, (SavedRegister){kind, address, mask, .original = original});
    }
    saved->value = value;
    return apply(core, saved, error);
}

bool cortex_a_unlock(CortexA *core, uint64_t component, GError **error)
{
    uint32_t status;
    if (!mem_ap_read_word(core->ap, component + CORESIGHT_LSR, &status, error))
        return false;
    if (!(status & LSR_LOCKED))
        return true;
    /* Anything but the key locks it again. */
    SavedRegister saved = {SAVED_FOR_ACCESS, component + CORESIGHT_LAR, UINT32_MAX,
                           .value = LOCK_KEY};
    return apply(core, find_saved(core, saved.kind, saved.address) ?: add_saved(core, saved),
                 error);
}

bool cortex_a_hold_power(CortexA *core, GError **error)
{
    return cortex_a_save_and_set(core, SAVED_FOR_POWER, core->base + DBG_PRCR, PRCR_STAY_POWERED,
                                 PRCR_STAY_POWERED, error);
}

bool cortex_a_holds_power(CortexA *core)
{
    return find_saved(core, SAVED_FOR_POWER, core->base + DBG_PRCR);
}

/* A register in the core's power domain needs no restoring while that is off. */
static bool is_off(const CortexA *core, const SavedRegister *saved)
{
    return !cortex_a_is_on(core) && saved->address - core->base < DBG_OSLAR;
}

bool cortex_a_restore_saved(CortexA *core, SavedFor kind, GError **error)
{
    for (unsigned i = saved_registers(core)->len; i-- > 0;) {
        const SavedRegister *saved = &g_array_index(core->saved_registers, SavedRegister, i);
        if (saved->kind != kind)
            continue;
        if (!is_off(core, saved) && !set_bits(core, saved, saved->original, error))
            return false;
        g_array_remove_index(core->saved_registers, i);
    }
    return true;
}

bool cortex_a_reapply_settings(CortexA *core, GError **error)
{
    for (unsigned i = 0; i < saved_registers(core)->len; i++) {
        if (!apply(core, &g_array_index(core->saved_registers, SavedRegister, i), error))
            return false;
    }
    return true;
}
