/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an RTOS keeps its current task, and that task's name. */
#pragma once

#include "symbol/variables.h"

/* An RTOS, by the names of its variables and members. */
typedef struct {
    const char *name;
    const char *current;   /* a pointer to the task's control block; "[core]" is an index */
    const char *task_name; /* a member of the block: characters, or a pointer to them; or NULL */
    const char *serial;    /* one that differs among tasks that use the same block; or NULL */
    const char *idle;      /* a regular expression for the whole name of an idle task; or NULL */
} RtosDescription;

/* The same, resolved to addresses. The members have a size of 0 where the RTOS lacks them. */
typedef struct {
    const char *name;
    const Image *image;
    Datum current, task_name, serial;
    GRegex *idle; /* or NULL */
} Rtos;

/* Checks what can be checked without firmware. */
bool rtos_description_check(const RtosDescription *description, GError **error);

/*
 * The first RTOS that the symbols have: of the `described` (RtosDescription, the latest first),
 * or else a known one. It lives no longer than the symbols.
 */
Rtos *rtos_find(const GArray *described, const Symbols *symbols, unsigned core, GError **error);
void rtos_free(Rtos *rtos);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rtos, rtos_free)
