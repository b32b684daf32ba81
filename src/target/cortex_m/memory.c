/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory accesses for the user, and what has to go with them. */
#include "target/cortex_m/core.h"

#define CACHE_LINE 32 /* on every Cortex-M that has a cache */

/* The Code, SRAM and RAM regions of the system address map. */
bool cortex_m_is_memory(uint64_t address)
{
    return address < 0x40000000 || (address >= 0x60000000 && address < 0xA0000000);
}

static bool overlaps(uint64_t address, size_t size, uint64_t start, uint64_t end)
{
    return address < end && start < address + size;
}

/*
 * OpenOCD sets DEMCR.TRCENA when it attaches, so scripts use the ITM, DWT and TPIU without doing
 * that. Here it is set at the first such access, and restored on detaching.
 */
static bool enable_trace_units(CortexM *core, uint64_t address, size_t size, GError **error)
{
    if (core->user_holds_trace || !(overlaps(address, size, ITM_BASE, DWT_END) ||
                                    overlaps(address, size, TPIU_BASE, TPIU_END)))
        return true;
    core->user_holds_trace = cortex_m_hold_trace(core, error);
    return core->user_holds_trace;
}

/* A write lands in the data cache. Instruction fetches bypass that, and have a cache of their own.
 */
static bool synchronise_caches(CortexM *core, uint64_t address, size_t size, GError **error)
{
    uint32_t control;
    g_autoptr(GError) cause = NULL;
    if (!mem_ap_read_word(core->ap, CCR, &control, &cause)) {
        if (error_is(cause, ERROR_FAULT)) /* in reset, when the caches are off */
            return true;
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    /* A data cache that was never enabled holds junk, which cleaning would write to memory. */
    g_autoptr(Batch) batch = batch_new();
    uint64_t first = address - address % CACHE_LINE, end = address + size;
    for (uint64_t line = first; (control & CCR_DC) && line < end; line += CACHE_LINE)
        batch_write(batch, DCCMVAC, line);
    for (uint64_t line = first; (control & CCR_IC) && line < end; line += CACHE_LINE)
        batch_write(batch, ICIMVAU, line);
    return batch->accesses->len == 0 || mem_ap_run(core->ap, batch, error);
}

bool cortex_m_read_memory(Target *target, uint64_t address, unsigned width, void *bytes,
                          size_t size, GError **error)
{
    CortexM *core = cortex_m(target);
    return enable_trace_units(core, address, size, error) &&
           mem_ap_read(core->ap, address, MIN(width, 4), bytes, size, error);
}

bool cortex_m_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                           size_t size, GError **error)
{
    CortexM *core = cortex_m(target);
    if (!enable_trace_units(core, address, size, error) ||
        !mem_ap_write(core->ap, address, MIN(width, 4), bytes, size, error))
        return false;
    if (overlaps(address, size, DEMCR, DEMCR + 4)) { /* what the user writes there stays */
        core->found_trace_enabled = true;
        core->stale_catches = 0;
    }
    return !core->has_cache || !cortex_m_is_memory(address) ||
           synchronise_caches(core, address, size, error);
}
