/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/fingerprint.h"

#define WITNESSES 8

/* Only where the core has been seen to run: anywhere else a read could have side effects. */
void fingerprint_collect(Totals *totals, unsigned core, Target *target)
{
    g_autoptr(GArray) hottest = totals_hottest(totals, core, 16 * WITNESSES);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < hottest->len && g_hash_table_size(seen) < WITNESSES; i++) {
        uint64_t *address = &g_array_index(hottest, uint64_t, i);
        CodeWitness witness;
        witness.address = *address -= *address % sizeof witness.bytes;
        if (!g_hash_table_add(seen, address))
            continue;
        if (!target_read_memory(target, witness.address, 4, witness.bytes, sizeof witness.bytes,
                                NULL))
            return;
        target_hide_breakpoints(target, witness.address, witness.bytes, sizeof witness.bytes);
        totals_add_witness(totals, &witness);
    }
}
