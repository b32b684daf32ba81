/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Folded stacks, the input of flame graph tools: "outer;inner COUNT" on each line. */
#include "format/encoders.h"

#include "format/call_tree.h"
#include "report/printable.h"

#include <math.h>

static void append_stack(GString *out, const CallNode *leaf)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (const CallNode *node = leaf; node; node = node->parent)
        g_ptr_array_add(path, (char *)node->routine->name);

    for (unsigned level = path->len; level > 0; level--) {
        size_t start = out->len;
        append_printable(out, g_ptr_array_index(path, level - 1));
        /* The format has no escapes, and Rust writes array types as [u8; 4]. */
        g_strdelimit(out->str + start, ";", ',');
        g_string_append_c(out, level > 1 ? ';' : ' ');
    }
}

GBytes *folded_encode(const Profile *profile, const SaveOptions *options,
                      G_GNUC_UNUSED GError **error)
{
    g_autoptr(Namer) namer = namer_new(profile, options->symbols);
    g_autoptr(GPtrArray) nodes = call_tree_new(namer);
    GString *out = g_string_new(NULL);

    /* Counts follow time: that keeps those of one run, and weighs runs of different rates. */
    double period = profile_period(profile);
    Nanoseconds time = 0;
    long long paid = 0;
    for (unsigned i = 0; i < nodes->len; i++) {
        const CallNode *node = g_ptr_array_index(nodes, i);
        time += node->time;
        long long count = llround(time / period) - paid;
        paid += count;
        if (count > 0) {
            append_stack(out, node);
            g_string_append_printf(out, "%lld\n", count);
        }
    }
    return g_string_free_to_bytes(out);
}
