/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an RTOS keeps its current task, and that task's name. */
#pragma once

#include "symbol/variables.h"

/* An RTOS, by the names of its variables and members. All but the first two may be left out. */
typedef struct {
    const char *name;
    const char *current;   /* a pointer to the task's control block; "[core]" is an index */
    const char *task_name; /* a member of the block: characters, or a pointer to them */
    const char *serial;    /* one that differs among tasks that use the same block */
    const char *idle;      /* a regular expression for the whole name of an idle task */
    const char *nesting; /* variables that count nested interrupts; the first that exists counts */
    bool no_idle_task;   /* it waits in its scheduler, with a null pointer */
    const char *type;    /* the block's structure, if the pointer has another type */
    const char *target;  /* that runs it, if it has only one current task */
} RtosDescription;

/* The same, resolved to addresses for one core. What the RTOS lacks has a size of 0. */
typedef struct Rtos Rtos;
struct Rtos {
    const char *name;
    const Image *image;
    Datum current, task_name, serial, nesting;
    GRegex *idle; /* or NULL */
    bool no_idle_task;
    bool per_core; /* it has a current task for each of several cores */
    const char *target;
    Rtos *next; /* that of another ELF file, or NULL; owned */
};

/* Checks what can be checked without firmware. */
bool rtos_description_check(const RtosDescription *description, GError **error);

/*
 * For each ELF file that has an RTOS, the first that fits: of the `described` (RtosDescription, the
 * latest first), or else a known one. They live no longer than the symbols.
 */
Rtos *rtos_find(const GArray *described, const Symbols *symbols, unsigned core, GError **error);
void rtos_free(Rtos *rtos);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rtos, rtos_free)
