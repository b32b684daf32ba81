/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/lock.h"

/* A ticket lock: threads are served in the order in which they asked. */
struct LinkLock {
    GMutex mutex;
    GCond released;
    unsigned next_ticket, now_serving;
    GThread *owner;
    unsigned depth;
};

LinkLock *link_lock_new(void)
{
    LinkLock *lock = g_new0(LinkLock, 1);
    g_mutex_init(&lock->mutex);
    g_cond_init(&lock->released);
    return lock;
}

void link_lock_free(LinkLock *lock)
{
    g_mutex_clear(&lock->mutex);
    g_cond_clear(&lock->released);
    g_free(lock);
}

LinkLock *link_lock_take(LinkLock *lock)
{
    g_mutex_lock(&lock->mutex);
    if (lock->owner != g_thread_self()) {
        unsigned ticket = lock->next_ticket++;
        while (lock->now_serving != ticket)
            g_cond_wait(&lock->released, &lock->mutex);
        lock->owner = g_thread_self();
    }
    lock->depth++;
    g_mutex_unlock(&lock->mutex);
    return lock;
}

void link_lock_release(LinkLock *lock)
{
    g_mutex_lock(&lock->mutex);
    if (--lock->depth == 0) {
        lock->owner = NULL;
        lock->now_serving++;
        g_cond_broadcast(&lock->released);
    }
    g_mutex_unlock(&lock->mutex);
}

bool link_lock_wanted(LinkLock *lock)
{
    g_mutex_lock(&lock->mutex);
    bool wanted = lock->next_ticket - lock->now_serving > 1;
    g_mutex_unlock(&lock->mutex);
    return wanted;
}
