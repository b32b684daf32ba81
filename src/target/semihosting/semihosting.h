/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Serves firmware's requests for the host's console, files and clock, as Arm specifies them. */
#pragma once

#include "target/semihosting/files.h"
#include "target/target.h"

typedef struct Semihosting Semihosting;

struct Semihosting {
    Target *target;
    HostFiles *files;
    char *command_line;
    Nanoseconds start;
    int last_error; /* an errno */

    /* Firmware has ended, and its core stays halted. Called within target_poll(). */
    void (*exited)(int status, void *context);
    void *context;
};

/* Starts disabled. */
Semihosting *semihosting_new(Target *target, void (*exited)(int status, void *context),
                             void *context);
void semihosting_free(Semihosting *semihosting);

/* Requests are served when target_poll() finds the core halted on one. */
bool semihosting_enable(Semihosting *semihosting, GError **error);
void semihosting_disable(Semihosting *semihosting);
bool semihosting_enabled(const Semihosting *semihosting);

/* For firmware that starts afresh: closes its files, and sets its clock to zero. */
void semihosting_restart(Semihosting *semihosting);
