/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/call_tree.h"

static guint node_hash(const void *data)
{
    const CallNode *node = data;
    return g_direct_hash(node->parent) * 31 + node->routine->index;
}

static gboolean node_equal(const void *left, const void *right)
{
    const CallNode *a = left, *b = right;
    return a->parent == b->parent && a->routine == b->routine;
}

static CallNode *child_of(GPtrArray *nodes, GHashTable *node_set, const CallNode *parent,
                          const Routine *routine)
{
    CallNode wanted = {.parent = parent, .routine = routine, .index = nodes->len};
    CallNode *node = g_hash_table_lookup(node_set, &wanted);
    if (!node) {
        node = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(nodes, node);
        g_hash_table_add(node_set, node);
    }
    return node;
}

GPtrArray *call_tree_new(Namer *namer)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) node_set = g_hash_table_new(node_hash, node_equal);

    for (unsigned i = 0; i < namer->profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(namer->profile, i);
        const GArray *steps = namer_stack(namer, &entry->key);
        const Step *step = (const Step *)steps->data;

        CallNode *node = child_of(nodes, node_set, NULL, step[0].routine);
        for (unsigned level = 1; level < steps->len; level++)
            node = child_of(nodes, node_set, node, step[level].routine);
        node->time += entry->time;
    }
    return nodes;
}
