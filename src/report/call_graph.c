/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/call_graph.h"

#include "symbol/sorted.h"

#include <stdlib.h>

typedef struct {
    const unsigned *caller, *callee;
    const ProfileEntry *counted; /* the last in `tally` */
    Tally tally;
} Call;

struct CallGraph {
    const Whole *whole;
    GHashTable *calls; /* a set of Call */
};

static unsigned hash_call(const void *data)
{
    const Call *call = data;
    return g_direct_hash(call->caller) * 31 + g_direct_hash(call->callee);
}

static gboolean same_call(const void *left, const void *right)
{
    const Call *a = left, *b = right;
    return a->caller == b->caller && a->callee == b->callee;
}

CallGraph *call_graph_new(const Whole *whole)
{
    CallGraph *graph = g_new(CallGraph, 1);
    *graph = (CallGraph){whole, g_hash_table_new_full(hash_call, same_call, g_free, NULL)};
    return graph;
}

void call_graph_free(CallGraph *graph)
{
    g_hash_table_unref(graph->calls);
    g_free(graph);
}

void call_graph_add(CallGraph *graph, const unsigned *caller, const unsigned *callee,
                    const ProfileEntry *entry)
{
    Call key = {.caller = caller, .callee = callee};
    Call *call = g_hash_table_lookup(graph->calls, &key);
    if (!call) {
        call = g_memdup2(&key, sizeof key);
        g_hash_table_add(graph->calls, call);
    }
    if (call->counted != entry)
        tally_add(&call->tally, entry, graph->whole);
    call->counted = entry;
}

static int longest_first(const void *left, const void *right)
{
    const Call *a = *(Call *const *)left, *b = *(Call *const *)right;
    if (a->tally.time != b->tally.time)
        return COMPARE(b->tally.time, a->tally.time);
    return a->caller != b->caller ? COMPARE(*a->caller, *b->caller)
                                  : COMPARE(*a->callee, *b->callee);
}

static void add_neighbour(GArray **neighbours, Neighbour neighbour)
{
    if (!*neighbours)
        *neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    g_array_append_val(*neighbours, neighbour);
}

static void clear_row(void *data)
{
    ReportRow *row = data;
    g_clear_pointer(&row->callers, g_array_unref);
    g_clear_pointer(&row->callees, g_array_unref);
}

void call_graph_attach(CallGraph *graph, Report *report)
{
    unsigned count;
    g_autofree Call **calls = (Call **)g_hash_table_get_keys_as_array(graph->calls, &count);
    qsort(calls, count, sizeof *calls, longest_first);
    g_array_set_clear_func(report->rows, clear_row);
    for (unsigned i = 0; i < count; i++) {
        ReportRow *caller = &g_array_index(report->rows, ReportRow, *calls[i]->caller);
        ReportRow *callee = &g_array_index(report->rows, ReportRow, *calls[i]->callee);
        Share share = share_of(&calls[i]->tally, graph->whole);
        add_neighbour(&caller->callees, (Neighbour){&callee->place, share});
        add_neighbour(&callee->callers, (Neighbour){&caller->place, share});
    }
}
