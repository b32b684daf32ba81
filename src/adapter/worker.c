/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/worker.h"

typedef struct {
    WorkerTask task;
    void *job;
    GDestroyNotify free_job;
    bool follows; /* it was submitted while an earlier one was pending */
    GError *error;
} Order;

struct Worker {
    void *probe;
    GThreadPool *thread;
    GAsyncQueue *finished; /* Order */
    unsigned pending;      /* the caller's own */
    GError *failure;       /* the thread's own */
};

static void carry_out(void *data, void *context)
{
    Order *order = data;
    Worker *worker = context;
    if (!order->follows)
        g_clear_error(&worker->failure);
    if (worker->failure || !order->task(worker->probe, order->job, &worker->failure))
        order->error = g_error_copy(worker->failure);
    g_async_queue_push(worker->finished, order);
}

Worker *worker_new(void *probe)
{
    Worker *worker = g_new0(Worker, 1);
    worker->probe = probe;
    worker->finished = g_async_queue_new();
    worker->thread = g_thread_pool_new(carry_out, worker, 1, true, NULL);
    return worker;
}

void worker_free(Worker *worker)
{
    g_thread_pool_free(worker->thread, false, true);
    g_async_queue_unref(worker->finished);
    g_clear_error(&worker->failure);
    g_free(worker);
}

void worker_submit(Worker *worker, WorkerTask task, void *job, GDestroyNotify free_job)
{
    Order *order = g_new(Order, 1);
    *order = (Order){task, job, free_job, .follows = worker->pending++ > 0};
    g_thread_pool_push(worker->thread, order, NULL);
}

bool worker_collect(Worker *worker, GError **error)
{
    g_autofree Order *order = g_async_queue_pop(worker->finished);
    worker->pending--;
    if (order->free_job)
        order->free_job(order->job);
    if (order->error)
        g_propagate_error(error, order->error);
    return !order->error;
}
