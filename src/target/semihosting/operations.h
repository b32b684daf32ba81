/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each request does, whatever the kind of core. */
#pragma once

#include "target/semihosting/semihosting.h"

typedef enum {
    REQUEST_SERVED,
    REQUEST_BLOCKED, /* on console input: nothing has happened, so try again */
    REQUEST_EXIT,    /* the result is the exit status */
} RequestOutcome;

/* Whatever goes wrong is firmware's to know: it gets -1 and an errno. */
RequestOutcome semihosting_perform(Semihosting *semihosting, uint64_t operation, uint64_t parameter,
                                   int64_t *result);
