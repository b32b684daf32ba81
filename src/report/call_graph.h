/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time that each function spends in each of its callees, summed over the stacks. */
#pragma once

#include "report/tally.h"

typedef struct CallGraph CallGraph;

CallGraph *call_graph_new(const Whole *whole);
void call_graph_free(CallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, call_graph_free)

/*
 * Counts the entry for that call: once, however often its stack has it. A function is known by
 * where the index of its row will be.
 */
void call_graph_add(CallGraph *graph, const unsigned *caller, const unsigned *callee,
                    const ProfileEntry *entry);

/* Gives the rows their callers and callees, once those indices are set. */
void call_graph_attach(CallGraph *graph, Report *report);
