/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cortex_m/search.h"

#include "port/access_ports.h"
#include "target/cortex_m/debug_registers.h"

#define IDR_BUS 0xFu
#define AHB_BUSES (1 << 1 | 1 << 5 | 1 << 8) /* AHB3, and the two kinds of AHB5 */
#define BASE_PRESENT 1u
#define BASE_LEGACY_ABSENT 0xFFFFFFFFu

static bool core_answers(Dap *dap, uint64_t number)
{
    uint32_t id;
    if (!mem_ap_read_word(mem_ap_get(dap, number), CPUID, &id, NULL))
        return false;
    unsigned architecture = id >> 16 & 0xF; /* the baseline or the main one */
    return id != UINT32_MAX && (architecture == 0xC || architecture == 0xF);
}

/* A port without a ROM table has no core, and its bus may hang on a stray read. */
static bool may_have_core(Dap *dap, uint64_t number)
{
    uint32_t id, base;
    return dap_read_ap(dap, number, AP_IDR, &id, NULL) && AHB_BUSES >> (id & IDR_BUS) & 1 &&
           dap_read_ap(dap, number, AP_BASE, &base, NULL) && (base & BASE_PRESENT) &&
           base != BASE_LEGACY_ABSENT && mem_ap_examine(mem_ap_get(dap, number), NULL);
}

GArray *cortex_m_list_ports(Dap *dap, unsigned most)
{
    GArray *found = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) ports = dap_list_access_ports(dap, NULL);
    for (unsigned i = 0; ports && i < ports->len && found->len < most; i++) {
        uint64_t number = g_array_index(ports, uint64_t, i);
        if (may_have_core(dap, number) && core_answers(dap, number))
            g_array_append_val(found, number);
    }
    return found;
}

bool cortex_m_find_port(Dap *dap, uint64_t *number, GError **error)
{
    if (!mem_ap_find_ahb(dap, number, error))
        return false;
    /* A closed port may hide the main core, and another core must not take its place. */
    if (!mem_ap_examine(mem_ap_get(dap, *number), NULL) || core_answers(dap, *number))
        return true;
    g_autoptr(GArray) ports = cortex_m_list_ports(dap, 1);
    if (ports->len > 0)
        *number = g_array_index(ports, uint64_t, 0);
    return true;
}
