/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells ThreadSanitizer of the order that GLib's locks and queues make. They are built on futexes,
 * which it cannot see. The linker puts these functions in place of the real ones.
 */
#include <glib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): not our names
void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __tsan_ignore_thread_begin(void);
void __tsan_ignore_thread_end(void);

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 end)
{
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(condition, mutex, end);
    __tsan_acquire(mutex);
    return signalled;
}

/* GLib allocates in one thread what it frees in another, under locks of its own. */
#define UNSEEN(statement)                                                                          \
    do {                                                                                           \
        __tsan_ignore_thread_begin();                                                              \
        statement;                                                                                 \
        __tsan_ignore_thread_end();                                                                \
    } while (0)

WRAP(guint, g_idle_add_full, gint priority, GSourceFunc function, void *data, GDestroyNotify notify)
{
    guint source;
    UNSEEN(source = __real_g_idle_add_full(priority, function, data, notify));
    return source;
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    UNSEEN(__real_g_async_queue_push(queue, item));
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_pop(queue);
    __tsan_acquire(item);
    return item;
}

static _Atomic GFunc pool_function; /* all of ocdprof's pools have the same */

static void run_pool_function(void *item, void *context)
{
    __tsan_acquire(item);
    pool_function(item, context);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc function, void *context, gint threads,
     gboolean exclusive, GError **error)
{
    pool_function = function;
    return __real_g_thread_pool_new(run_pool_function, context, threads, exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *item, GError **error)
{
    gboolean pushed;
    __tsan_release(item);
    UNSEEN(pushed = __real_g_thread_pool_push(pool, item, error));
    return pushed;
}

WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean immediate, gboolean wait)
{
    UNSEEN(__real_g_thread_pool_free(pool, immediate, wait));
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
