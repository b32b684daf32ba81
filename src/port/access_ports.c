/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/access_ports.h"

#include "port/dp_registers.h"

enum {
    APS_WORTH_SEARCHING = 16, /* a search stops there, since gaps in the numbers are allowed */
    MOST_COMPONENTS = 256,    /* ends the walk through tables that list each other */

    DEVARCH = 0xFBC,
    DEVID = 0xFC8,
    CIDR1 = 0xFF4,

    CLASS_ROM_TABLE = 0x1,
    CLASS_CORESIGHT = 0x9,
    DEVID_WIDE_ENTRIES = 1 << 0,

    TABLE_SIZE = 0x800,
    ENTRY_PRESENT = 1 << 0,
};

/* Without the revision. */
#define DEVARCH_MASK 0xFFF0FFFFu
#define DEVARCH_ROM_TABLE 0x47700AF7u
#define DEVARCH_MEM_AP 0x47700A17u

#define COMPONENT_BASE(address) ((address) & ~(uint64_t)(AP_SPAN - 1))

typedef struct {
    Dap *dap;
    GArray *found;
    unsigned visited;
} Walk;

/* A component that is off or locked faults, and is then taken to be all zeros. */
static bool read_word(const Walk *walk, uint64_t base, unsigned offset, uint32_t *value,
                      GError **error)
{
    g_autoptr(GError) cause = NULL;
    *value = 0;
    if (dap_read_ap(walk->dap, base, offset, value, &cause) || error_is(cause, ERROR_FAULT))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool visit(Walk *walk, uint64_t base, GError **error);

static bool visit_entries(Walk *walk, uint64_t table, bool wide, GError **error)
{
    for (unsigned offset = 0; offset < TABLE_SIZE; offset += wide ? 8 : 4) {
        uint32_t low, high = 0;
        if (!read_word(walk, table, offset, &low, error) ||
            (wide && !read_word(walk, table, offset + 4, &high, error)))
            return false;
        uint64_t entry = wide ? (uint64_t)high << 32 | low : (uint64_t)(int32_t)low;
        if (entry == 0)
            break;
        uint64_t base = (table + COMPONENT_BASE(entry)) & dap_last_ap(walk->dap);
        if ((entry & ENTRY_PRESENT) && !visit(walk, base, error))
            return false;
    }
    return true;
}

static bool visit(Walk *walk, uint64_t base, GError **error)
{
    uint32_t id, architecture, format;
    if (++walk->visited > MOST_COMPONENTS)
        return true;
    if (!read_word(walk, base, CIDR1, &id, error))
        return false;
    unsigned class = id >> 4 & 0xF;
    if (class == CLASS_ROM_TABLE)
        return visit_entries(walk, base, false, error);
    if (class != CLASS_CORESIGHT)
        return true;

    if (!read_word(walk, base, DEVARCH, &architecture, error))
        return false;
    if ((architecture & DEVARCH_MASK) == DEVARCH_MEM_AP)
        g_array_append_val(walk->found, base);
    return (architecture & DEVARCH_MASK) != DEVARCH_ROM_TABLE ||
           (read_word(walk, base, DEVID, &format, error) &&
            visit_entries(walk, base, format & DEVID_WIDE_ENTRIES, error));
}

static bool visit_root(Walk *walk, GError **error)
{
    uint32_t low, high = 0;
    if (!dap_read_dp(walk->dap, DP_BASEPTR0, &low, error) ||
        (walk->dap->address_bits > 32 && !dap_read_dp(walk->dap, DP_BASEPTR1, &high, error)))
        return false;
    if (!(low & BASEPTR_VALID))
        return fail(error, ERROR_UNSUPPORTED,
                    "the debug port does not list its access ports; name one with -ap-num");
    return visit(walk, COMPONENT_BASE((uint64_t)high << 32 | low), error);
}

GArray *dap_list_access_ports(Dap *dap, GError **error)
{
    LINK_LOCKED(dap_adapter(dap)->lock);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint64_t));
    if (!dap_prepare(dap, error) || (dap->adiv6 && !visit_root(&(Walk){dap, found, 0}, error)))
        return NULL;
    for (uint64_t number = 0; !dap->adiv6 && number < APS_WORTH_SEARCHING; number++)
        g_array_append_val(found, number);
    return g_steal_pointer(&found);
}
