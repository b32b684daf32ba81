/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Breakpoints: BKPT instructions in RAM, or comparators of the Flash Patch and Breakpoint unit. */
#include "target/cortex_m/core.h"

#define FP_COMP_ENABLE 1u
#define FIRST_REVISION_REACH 0x20000000u
#define REPLACE_LOWER_HALFWORD (1u << 30)
#define REPLACE_UPPER_HALFWORD (1u << 31)

bool cortex_m_examine_fpb(CortexM *core, GError **error)
{
    uint32_t control;
    if (!mem_ap_read_word(core->ap, FP_CTRL, &control, error))
        return false;
    core->breakpoint_count = (control >> 8 & 0x70) | (control >> 4 & 0xF);
    core->fpb_revision = control >> 28;
    if (!core->target.examined)
        core->found_fpb_enabled = control & FP_CTRL_ENABLE;
    return true;
}

static bool set_comparator(CortexM *core, Breakpoint *breakpoint, GError **error)
{
    uint32_t value = breakpoint->address;
    if (core->fpb_revision == 0) {
        if (value >= FIRST_REVISION_REACH)
            return fail(error, ERROR_UNSUPPORTED,
                        "this core's hardware breakpoints only reach below 0x%08x",
                        FIRST_REVISION_REACH);
        value = (value & ~3u) | (value & 2 ? REPLACE_UPPER_HALFWORD : REPLACE_LOWER_HALFWORD);
    }
    return breakpoint_pick_slot(&core->target, breakpoint, core->breakpoint_count, error) &&
           mem_ap_write_word(core->ap, FP_COMP(breakpoint->slot), value | FP_COMP_ENABLE, error) &&
           mem_ap_write_word(core->ap, FP_CTRL, FP_CTRL_KEY | FP_CTRL_ENABLE, error);
}

static bool clear_comparator(CortexM *core, const Breakpoint *breakpoint, GError **error)
{
    bool fpb_needed = core->found_fpb_enabled;
    for (unsigned i = 0; i < core->target.breakpoints->len; i++) {
        const Breakpoint *other = g_ptr_array_index(core->target.breakpoints, i);
        fpb_needed |= other != breakpoint && other->kind == BREAK_HARDWARE;
    }
    return mem_ap_write_word(core->ap, FP_COMP(breakpoint->slot), 0, error) &&
           (fpb_needed || mem_ap_write_word(core->ap, FP_CTRL, FP_CTRL_KEY, error));
}

bool cortex_m_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error)
{
    CortexM *core = cortex_m(target);
    if (breakpoint->address > UINT32_MAX)
        return fail(error, ERROR_INVALID, "addresses on this core have 32 bits");
    if (!cortex_m_catch_breakpoints(target, error))
        return false;
    if (break_kind_watches(breakpoint->kind))
        return cortex_m_set_watchpoint(core, breakpoint, error);
    if (breakpoint->address % 2)
        return fail(error, ERROR_INVALID, "instructions lie at even addresses");
    /* The first halfword of an instruction is all that matters. */
    breakpoint->length = 2;
    if (breakpoint->kind == BREAK_HARDWARE)
        return set_comparator(core, breakpoint, error);
    uint8_t code[2];
    store_le(code, sizeof code, THUMB_BKPT);
    return breakpoint_patch_code(target, breakpoint, code, error);
}

bool cortex_m_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error)
{
    if (break_kind_watches(breakpoint->kind))
        return cortex_m_clear_watchpoint(cortex_m(target), breakpoint, error);
    if (breakpoint->kind == BREAK_HARDWARE)
        return clear_comparator(cortex_m(target), breakpoint, error);
    return breakpoint_restore_code(target, breakpoint, error);
}
