/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Submit and collect for a probe that takes one command at a time. A thread runs the jobs in
 * order, so that the wire stays busy while the caller deals with the last one.
 */
#pragma once

#include "base/error.h"

typedef struct Worker Worker;

/* Runs on the worker's thread. */
typedef bool (*WorkerTask)(void *probe, void *job, GError **error);

Worker *worker_new(void *probe);
void worker_free(Worker *worker); /* with no job pending */

/* `free_job`, unless NULL, is called at the collect. */
void worker_submit(Worker *worker, WorkerTask task, void *job, GDestroyNotify free_job);

/* Waits for the oldest job. Those behind a failed one fail likewise, and are not run. */
bool worker_collect(Worker *worker, GError **error);
