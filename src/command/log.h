/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns GLib's log calls, from any thread, into OpenOCD's log lines. One log exists at a time. */
#pragma once

#include "base/error.h"

/* The values of `debug_level`. */
typedef enum {
    LOG_SILENT = -3,
    LOG_USER = -1, /* `echo` and results */
    LOG_ERROR,
    LOG_WARNING,
    LOG_INFO,
    LOG_DEBUG,
    LOG_MOST,
} LogLevel;

typedef struct Log Log;

/* Called on the main thread, with all but debugging lines, in text that is safe for a terminal. */
typedef void (*LogListener)(const char *text, void *context);

/* The listener may be NULL. */
Log *log_new(LogListener listener, void *context);
void log_free(Log *log);

LogLevel log_level(const Log *log);
bool log_set_level(Log *log, const char *number, GError **error);

/* NULL goes back to standard error. */
bool log_redirect(Log *log, const char *path, GError **error);

/* Writes `text` without a prefix, and without adding a newline. */
void log_print(Log *log, const char *text);

/* The same, and on standard error too if the log goes to a file. */
void log_print_cause_of_exit(Log *log, const char *text);

/* If standard error is a terminal, shows a line there that the next replaces; "" removes it. */
void log_progress(Log *log, const char *line);
