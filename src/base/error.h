/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors are GErrors: a kind for code to act on, and a sentence for the user. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define OCD_ERROR (ocd_error_quark())
GQuark ocd_error_quark(void);

typedef enum {
    ERROR_INVALID,     /* a bad argument, setting or file */
    ERROR_UNSUPPORTED, /* sound, but beyond this program, probe or core */
    ERROR_STATE,       /* not possible now: not halted, busy, before init */
    ERROR_LINK,        /* the probe is absent, silent or talks nonsense: it must be reopened */
    ERROR_WIRE,        /* the probe works, but the chip's answer is missing or garbled */
    ERROR_WAIT,        /* the chip kept answering WAIT */
    ERROR_FAULT,       /* the chip refused the access */
    ERROR_TIMEOUT,     /* the core did not do what it was told in time */
} ErrorKind;

/* Sets *error, unless `error` is NULL. */
void error_set(GError **error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For `return fail(error, kind, format, ...);`. A macro, so that analysers see the false. */
#define fail(...) (error_set(__VA_ARGS__), false)

/* For `return fail_within(error, "reading %s: ", name);`: puts context before an error. */
#define fail_within(...) (g_prefix_error(__VA_ARGS__), false)

static inline bool error_is(const GError *error, ErrorKind kind)
{
    return g_error_matches(error, OCD_ERROR, kind);
}
