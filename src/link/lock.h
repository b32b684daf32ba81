/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The right to use a link, which passes between the main loop and a capture. It is recursive, and
 * fair: a capture that lets go cannot take it back ahead of someone who waits.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct LinkLock LinkLock;

LinkLock *link_lock_new(void);
void link_lock_free(LinkLock *lock);

/* Returns `lock`, for LINK_LOCKED. */
LinkLock *link_lock_take(LinkLock *lock);
void link_lock_release(LinkLock *lock);

/* Whether another thread waits for it. */
bool link_lock_wanted(LinkLock *lock);

typedef LinkLock LinkHold;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkHold, link_lock_release)

/* Holds the lock to the end of the scope. */
#define LINK_LOCKED(lock) G_GNUC_UNUSED g_autoptr(LinkHold) link_hold = link_lock_take(lock)
