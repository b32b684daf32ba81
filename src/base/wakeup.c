/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/wakeup.h"

#include <glib.h>
#include <stdbool.h>

struct Wakeup {
    GMutex mutex;
    GCond changed;
    bool signalled;
};

Wakeup *wakeup_new(void)
{
    Wakeup *wakeup = g_new0(Wakeup, 1);
    g_mutex_init(&wakeup->mutex);
    g_cond_init(&wakeup->changed);
    return wakeup;
}

void wakeup_free(Wakeup *wakeup)
{
    g_cond_clear(&wakeup->changed);
    g_mutex_clear(&wakeup->mutex);
    g_free(wakeup);
}

void wakeup_signal(Wakeup *wakeup)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&wakeup->mutex);
    wakeup->signalled = true;
    g_cond_signal(&wakeup->changed);
}

void wakeup_wait(Wakeup *wakeup)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&wakeup->mutex);
    while (!wakeup->signalled)
        g_cond_wait(&wakeup->changed, &wakeup->mutex);
    wakeup->signalled = false;
}

void wakeup_sleep_until(Wakeup *wakeup, Nanoseconds deadline)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&wakeup->mutex);
    int64_t end_us = g_get_monotonic_time() + (deadline - clock_now()) / MICROSECOND + 1;
    while (!wakeup->signalled && g_cond_wait_until(&wakeup->changed, &wakeup->mutex, end_us))
        continue;
    wakeup->signalled = false;
}
