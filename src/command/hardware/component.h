/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CoreSight components that config files declare: trace ports and cross-trigger interfaces. */
#pragma once

#include "command/board.h"

typedef enum {
    COMPONENT_TPIU,
    COMPONENT_SWO,
    COMPONENT_CTI,
} ComponentKind;

typedef struct {
    char *name;
    Board *board;
    ComponentKind kind;
    Dap *dap;
    uint64_t ap, base;
    GHashTable *options; /* "-option" to its value, as `cget` returns it */
    Handlers *events;
} Component;

Component *component_find(const Board *board, ComponentKind kind, const char *name, GError **error);
void component_free(Component *component);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Component, component_free)
