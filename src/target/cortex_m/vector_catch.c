/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cortex_m/vector_catch.h"

#include "target/cortex_m/core.h"

bool cortex_m_get_vector_catches(Target *target, unsigned *catches, GError **error)
{
    uint32_t demcr;
    if (!mem_ap_read_word(cortex_m(target)->ap, DEMCR, &demcr, error))
        return false;
    *catches = demcr & DEMCR_VECTOR_CATCHES;
    return true;
}

static bool write_catches(CortexM *core, unsigned catches, GError **error)
{
    return cortex_m_change_demcr(core, DEMCR_VECTOR_CATCHES & ~catches, false, error) &&
           cortex_m_change_demcr(core, catches, true, error);
}

bool cortex_m_set_vector_catches(Target *target, unsigned catches, GError **error)
{
    CortexM *core = cortex_m(target);
    LINK_LOCKED(target->lock);
    if (!core->catches_changed && !cortex_m_get_vector_catches(target, &core->found_catches, error))
        return false;
    core->catches_changed = true;
    target_note_change(target);
    return cortex_m_catch_breakpoints(target, error) && write_catches(core, catches, error);
}

bool cortex_m_examine_vector_catches(CortexM *core, GError **error)
{
    unsigned catches;
    if (!cortex_m_get_vector_catches(&core->target, &catches, error))
        return false;
    if (!core->found_debug_enabled)
        core->stale_catches = catches;
    else if (catches)
        g_message("[%s] another debugger has left vector catches on (DEMCR 0x%03x). They can halt "
                  "the core, and slow down sampling by halting; 'cortex_m vector_catch none' "
                  "turns them off",
                  core->target.name, catches);
    return true;
}

bool cortex_m_switch_stale_catches(CortexM *core, bool on, GError **error)
{
    return !core->stale_catches || cortex_m_change_demcr(core, core->stale_catches, on, error);
}

void cortex_m_restore_vector_catches(Target *target)
{
    CortexM *core = cortex_m(target);
    if (core->catches_changed)
        write_catches(core, core->found_catches, NULL);
    core->catches_changed = false;
}
