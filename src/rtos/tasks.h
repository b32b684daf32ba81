/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells which task a core was running, from the words that were read along with its samples.
 *
 * A batch cannot follow a pointer, so names are read after each burst. By then a control block may
 * have been reused for another task. Once that is seen, the block is read with every sample, until
 * it has kept one task for a while.
 */
#pragma once

#include "rtos/known_memory.h"
#include "rtos/rtos.h"

/* Tasks of the same name are one. It lives as long as the Tasks. */
typedef struct {
    bool idle;
    char name[]; /* untrusted bytes */
} Task;

typedef struct Tasks Tasks;

Tasks *tasks_new(Target *target, const Rtos *rtos, KnownMemory memory, GError **error);
void tasks_free(Tasks *tasks);

/*
 * These append the addresses (uint64_t) of the words to read with each sample of the next burst.
 * The pointer's must be the first of all.
 */
void tasks_list_pointer(const Tasks *tasks, GArray *addresses);
void tasks_list_blocks(Tasks *tasks, GArray *addresses);

/*
 * The task behind one reading of those words. `previous` is the reading that came just before it,
 * the same one if the core was halted, or NULL. This reads the target, so no burst may be in
 * flight.
 */
const Task *tasks_interpret(Tasks *tasks, const uint32_t *reading, const uint32_t *previous);

/* The task of a halted core, or one of the next two where the kernel's variables show that. */
const Task *tasks_read_current(Tasks *tasks);

/* Stand-ins for a task, named TASK_INTERRUPTS and TASK_SCHEDULER_WAITS. */
const Task *tasks_in_interrupt(Tasks *tasks);
const Task *tasks_scheduler_waits(Tasks *tasks);

/* Whether it stands for a null pointer. */
bool task_is_none(const Task *task);
