/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Data Watchpoint and Trace unit: turning it on and off, and its watchpoints. */
#include "target/cortex_m/core.h"

enum {
    V7_WATCH_READ = 5,
    V7_WATCH_WRITE = 6,
    V7_WATCH_ACCESS = 7,

    V8_MATCH_ACCESS = 4,
    V8_MATCH_WRITE = 5,
    V8_MATCH_READ = 6,
    V8_ACTION_HALT = 1 << 4,
    V8_SIZE_SHIFT = 10,
    V8_LONGEST_WATCH = 4,
};

bool cortex_m_change_demcr(CortexM *core, uint32_t bits, bool set, GError **error)
{
    uint32_t demcr;
    if (!mem_ap_read_word(core->ap, DEMCR, &demcr, error))
        return false;
    uint32_t wanted = set ? demcr | bits : demcr & ~bits;
    core->trace_enabled = wanted & DEMCR_TRCENA;
    return wanted == demcr || mem_ap_write_word(core->ap, DEMCR, wanted, error);
}

bool cortex_m_enable_trace(CortexM *core, GError **error)
{
    if (!cortex_m_change_demcr(core, DEMCR_TRCENA, true, error))
        return false;
    /* A Cortex-M7 has a lock, which should exempt the debugger. Others may refuse the key. */
    if (core->has_cache && !core->armv8)
        mem_ap_write_word(core->ap, DWT_LAR, CORESIGHT_UNLOCK, NULL);
    return true;
}

static bool disable_trace(void *core, GError **error)
{
    return cortex_m_change_demcr(core, DEMCR_TRCENA, false, error);
}

bool cortex_m_hold_trace(CortexM *core, GError **error)
{
    if (core->trace_users == 0) {
        uint32_t demcr;
        if (!mem_ap_read_word(core->ap, DEMCR, &demcr, error))
            return false;
        core->found_trace_enabled = demcr & DEMCR_TRCENA;
        if (!cortex_m_enable_trace(core, error) ||
            !mem_ap_read_word(core->ap, DWT_CTRL, &core->found_dwt_control, error)) {
            if (!core->found_trace_enabled)
                target_retry(disable_trace, core, NULL);
            return false;
        }
    }
    core->trace_users++;
    return true;
}

static bool restore_trace(void *context, GError **error)
{
    CortexM *core = context;
    uint32_t demcr, control;
    if (!mem_ap_read_word(core->ap, DEMCR, &demcr, error))
        return false;
    core->trace_enabled = demcr & DEMCR_TRCENA;
    if (!core->trace_enabled)
        return true;
    /* Firmware that has set up the DWT meanwhile has also set TRCENA, and now depends on it. */
    return mem_ap_read_word(core->ap, DWT_CTRL, &control, error) &&
           (control != core->found_dwt_control || disable_trace(core, error));
}

bool cortex_m_release_trace(CortexM *core, GError **error)
{
    return --core->trace_users > 0 || core->found_trace_enabled ||
           target_retry(restore_trace, core, error);
}

bool cortex_m_examine_dwt(CortexM *core, GError **error)
{
    if (!cortex_m_hold_trace(core, error))
        return false;
    core->watchpoint_count = core->found_dwt_control >> 28;
    core->has_cycle_counter = !core->baseline && !(core->found_dwt_control & DWT_CTRL_NOCYCCNT);
    return cortex_m_release_trace(core, error);
}

static uint32_t watch_function(const CortexM *core, BreakKind kind, unsigned size_log2)
{
    static const uint8_t v7[] = {[WATCH_WRITE] = V7_WATCH_WRITE,
                                 [WATCH_READ] = V7_WATCH_READ,
                                 [WATCH_ACCESS] = V7_WATCH_ACCESS};
    static const uint8_t v8[] = {[WATCH_WRITE] = V8_MATCH_WRITE,
                                 [WATCH_READ] = V8_MATCH_READ,
                                 [WATCH_ACCESS] = V8_MATCH_ACCESS};
    return core->armv8 ? v8[kind] | V8_ACTION_HALT | size_log2 << V8_SIZE_SHIFT : v7[kind];
}

static bool program_watchpoint(CortexM *core, const Breakpoint *watchpoint, GError **error)
{
    unsigned slot = watchpoint->slot, size_log2 = g_bit_nth_lsf(watchpoint->length, -1);
    uint32_t mask = size_log2; /* one that the comparator cannot hold reads back smaller */
    if (!core->armv8 && !(mem_ap_write_word(core->ap, DWT_MASK(slot), size_log2, error) &&
                          mem_ap_read_word(core->ap, DWT_MASK(slot), &mask, error)))
        return false;
    if (mask != size_log2 || (core->armv8 && watchpoint->length > V8_LONGEST_WATCH))
        return fail(error, ERROR_UNSUPPORTED, "this core cannot watch %u bytes at once",
                    watchpoint->length);
    return mem_ap_write_word(core->ap, DWT_COMP(slot), watchpoint->address, error) &&
           mem_ap_write_word(core->ap, DWT_FUNCTION(slot),
                             watch_function(core, watchpoint->kind, size_log2), error);
}

bool cortex_m_set_watchpoint(CortexM *core, Breakpoint *watchpoint, GError **error)
{
    unsigned length = watchpoint->length;
    if (length == 0 || (length & (length - 1)) || watchpoint->address % length)
        return fail(error, ERROR_INVALID,
                    "its length must be a power of two, and its address a multiple of that");
    if (!breakpoint_pick_slot(&core->target, watchpoint, core->watchpoint_count, error) ||
        !cortex_m_hold_trace(core, error))
        return false;
    if (program_watchpoint(core, watchpoint, error))
        return true;
    cortex_m_release_trace(core, NULL);
    return false;
}

bool cortex_m_clear_watchpoint(CortexM *core, const Breakpoint *watchpoint, GError **error)
{
    if (!mem_ap_write_word(core->ap, DWT_FUNCTION(watchpoint->slot), 0, error))
        return false;
    /* The watchpoint is gone whether or not this works, and must not be cleared again. */
    cortex_m_release_trace(core, NULL);
    return true;
}

bool cortex_m_find_hit_watchpoint(CortexM *core, GError **error)
{
    Target *target = &core->target;
    bool guessed = false;
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        const Breakpoint *watchpoint = g_ptr_array_index(target->breakpoints, i);
        uint32_t function;
        if (!break_kind_watches(watchpoint->kind))
            continue;
        if (!mem_ap_read_word(core->ap, DWT_FUNCTION(watchpoint->slot), &function, error))
            return false;
        if (!guessed || (function & DWT_FUNCTION_MATCHED))
            target->watch_address = watchpoint->address;
        guessed = true;
    }
    return true;
}

bool cortex_m_traps_armed(CortexM *core, bool *armed, GError **error)
{
    /* Reading a comparator would clear the MATCHED bit that tells which of ours was hit. */
    *armed = true;
    for (unsigned i = 0; i < core->target.breakpoints->len; i++) {
        const Breakpoint *breakpoint = g_ptr_array_index(core->target.breakpoints, i);
        if (break_kind_watches(breakpoint->kind))
            return true;
    }
    uint32_t demcr;
    if (!mem_ap_read_word(core->ap, DEMCR, &demcr, error))
        return false;
    core->trace_enabled = demcr & DEMCR_TRCENA;
    *armed = demcr & DEMCR_VECTOR_CATCHES;
    for (unsigned i = 0; i < core->watchpoint_count && core->trace_enabled && !*armed; i++) {
        uint32_t function;
        if (!mem_ap_read_word(core->ap, DWT_FUNCTION(i), &function, error))
            return false;
        *armed = function & DWT_FUNCTION_KIND;
    }
    return true;
}
