/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a real-time kernel keeps its current task, and that task's name. */
#pragma once

#include "symbol/variables.h"

/* In the firmware's own words. */
typedef struct {
    const char *name;
    const char *current;   /* a pointer to the task's control block; "[core]" is an index */
    const char *task_name; /* a member of the block: characters, or a pointer to them; or NULL */
    const char *serial;    /* one that differs among tasks that use the same block; or NULL */
    const char *idle;      /* a regular expression for the whole name of an idle task; or NULL */
} KernelDescription;

/* The same in addresses. The members have a size of 0 where the kernel lacks them. */
typedef struct {
    const char *name;
    const Image *image;
    Datum current, task_name, serial;
    GRegex *idle; /* or NULL */
} Kernel;

/* Checks what can be checked without firmware. */
bool kernel_description_check(const KernelDescription *description, GError **error);

/*
 * The first kernel that the symbols have: of the `described` (KernelDescription, the latest first),
 * or else a known one. It lives no longer than the symbols.
 */
Kernel *kernel_find(const GArray *described, const Symbols *symbols, unsigned core, GError **error);
void kernel_free(Kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernel, kernel_free)
