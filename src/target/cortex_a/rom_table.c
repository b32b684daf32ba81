/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds CoreSight components by the ROM tables that list them. */
#include "target/cortex_a/core.h"

enum {
    CLASS_ROM_TABLE = 0x1,
    CLASS_CORESIGHT = 0x9,
    DEVARCH = 0xFBC,
    DEVARCH_ROM_TABLE = 0x47700AF7,
    DEVARCH_REVISION = 0xF << 16,

    ENTRY_PRESENT = 1 << 0,
    MOST_ENTRIES = 512,
    MOST_VISITS = 1024, /* a table may list itself */
};

#define ADDRESS_BITS (~(uint32_t)(CORESIGHT_SIZE - 1))

typedef struct {
    MemAp *ap;
    unsigned device_type;
    GArray *found;
    GArray *to_visit; /* uint32_t, the next one last */
} Search;

static bool read_table(Search *search, uint32_t base, GError **error)
{
    unsigned place = search->to_visit->len;
    uint32_t entry = 1;
    for (unsigned i = 0; i < MOST_ENTRIES && entry != 0; i++) {
        if (!mem_ap_read_word(search->ap, base + 4 * i, &entry, error))
            return false;
        uint32_t component = base + (entry & ADDRESS_BITS); /* the offset may be negative */
        if (entry & ENTRY_PRESENT)
            g_array_insert_val(search->to_visit, place, component);
    }
    return true;
}

static bool visit(Search *search, uint64_t base, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    size_t id = batch_read(batch, base + CORESIGHT_CIDR1);
    size_t type = batch_read(batch, base + CORESIGHT_DEVTYPE);
    size_t design = batch_read(batch, base + DEVARCH);
    if (!mem_ap_run(search->ap, batch, error))
        return false;
    unsigned class = batch_word(batch, id) >> 4 & 0xF;
    if (class == CLASS_CORESIGHT && (batch_word(batch, type) & 0xFF) == search->device_type)
        g_array_append_val(search->found, base);
    bool is_table = class == CLASS_ROM_TABLE ||
                    (class == CLASS_CORESIGHT &&
                     (batch_word(batch, design) & ~DEVARCH_REVISION) == DEVARCH_ROM_TABLE);
    return !is_table || read_table(search, base, error);
}

GArray *cortex_a_find_components(CortexA *core, unsigned device_type, GError **error)
{
    uint32_t root;
    if (!dap_read_ap(core->target.dap, core->target.ap, AP_BASE, &root, error))
        return NULL;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) to_visit = g_array_new(false, false, sizeof(uint32_t));
    Search search = {core->ap, device_type, found, to_visit};
    if (root != UINT32_MAX) /* the old way to say that there is none */
        g_array_append_vals(to_visit, &(uint32_t){root & ADDRESS_BITS}, 1);

    for (unsigned visits = 0; to_visit->len > 0 && visits < MOST_VISITS; visits++) {
        uint32_t base = g_array_index(to_visit, uint32_t, to_visit->len - 1);
        g_array_set_size(to_visit, to_visit->len - 1);
        g_autoptr(GError) cause = NULL;
        /* A component that is powered down faults. */
        if (!visit(&search, base, &cause) && !error_is(cause, ERROR_FAULT)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
    return g_steal_pointer(&found);
}
