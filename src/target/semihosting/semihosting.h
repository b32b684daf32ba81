/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Serves firmware's requests for the host's console, files and clock, as Arm specifies them. */
#pragma once

#include "target/semihosting/files.h"
#include "target/target.h"

/* Called within target_poll(). */
typedef struct {
    void (*served)(void *context);
    /* Firmware has ended, and its core stays halted. */
    void (*exited)(int status, void *context);
} SemihostingListener;

typedef struct {
    Target *target;
    HostFiles *files;
    char *command_line;
    Nanoseconds start;
    int last_error; /* an errno */

    const SemihostingListener *listener;
    void *context;
} Semihosting;

/* Starts disabled. */
Semihosting *semihosting_new(Target *target, const SemihostingListener *listener, void *context);
void semihosting_free(Semihosting *semihosting);

/* Requests are served when target_poll() finds the core halted on one. */
bool semihosting_enable(Semihosting *semihosting, GError **error);
void semihosting_disable(Semihosting *semihosting);
bool semihosting_enabled(const Semihosting *semihosting);

/* For firmware that starts afresh: closes its files, and sets its clock to zero. */
void semihosting_restart(Semihosting *semihosting);
