/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CoreSight components that config files declare: trace ports and cross-trigger interfaces. */
#pragma once

#include "command/board.h"

#define CORTEX_M_TPIU 0xE0040000u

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
    bool enabled; /* a script has said so, which makes it the one to use */
} Component;

Component *component_new(const Call *call, const char *name, ComponentKind kind);

/* Hands it to its board, and gives it its commands. */
void component_add(Component *component);

/* Makes a trace port the one to use, or takes that back. */
void component_enable(Component *port, bool on);

Component *component_find(const Board *board, ComponentKind kind, const char *name, GError **error);
void component_free(Component *component);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Component, component_free)
