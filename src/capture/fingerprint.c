/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/fingerprint.h"

#define FINGERPRINTS 8

/* Only where the core has been seen to run: anywhere else a read could have side effects. */
void fingerprint_collect(Totals *totals, unsigned core, Target *target)
{
    g_autoptr(GArray) hottest = totals_hottest(totals, core, 16 * FINGERPRINTS);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < hottest->len && g_hash_table_size(seen) < FINGERPRINTS; i++) {
        uint64_t *address = &g_array_index(hottest, uint64_t, i);
        CodeFingerprint fingerprint;
        fingerprint.address = *address -= *address % sizeof fingerprint.bytes;
        if (!g_hash_table_add(seen, address))
            continue;
        if (!target_read_memory(target, fingerprint.address, 4, fingerprint.bytes,
                                sizeof fingerprint.bytes, NULL))
            return;
        target_hide_breakpoints(target, fingerprint.address, fingerprint.bytes,
                                sizeof fingerprint.bytes);
        totals_add_fingerprint(totals, &fingerprint);
    }
}
