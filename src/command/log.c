/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/log.h"

#include "base/text.h"
#include "format/file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct Log {
    _Atomic LogLevel level;
    LogListener listener;
    void *context;
    GThread *main_thread;

    GMutex mutex; /* for the rest */
    FILE *file;
    int progress_width;
    GQueue undelivered; /* text */
    unsigned delivery_source;
};

static void erase_progress(Log *log)
{
    if (log->progress_width)
        fprintf(stderr, "\r%*s\r", log->progress_width, "");
    log->progress_width = 0;
}

void log_progress(Log *log, const char *line)
{
    if (!isatty(STDERR_FILENO))
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->mutex);
    erase_progress(log);
    fputs(line, stderr);
    log->progress_width = strlen(line);
}

/* Hands the listener what other threads have logged, without waiting for the main loop. */
static void log_deliver(Log *log)
{
    g_mutex_lock(&log->mutex);
    GQueue texts = log->undelivered;
    g_queue_init(&log->undelivered);
    g_clear_handle_id(&log->delivery_source, g_source_remove);
    g_mutex_unlock(&log->mutex);

    for (GList *link = texts.head; link; link = link->next)
        log->listener(link->data, log->context);
    g_queue_clear_full(&texts, g_free);
}

static gboolean deliver_from_loop(void *log)
{
    log_deliver(log);
    return G_SOURCE_REMOVE;
}

static void emit(Log *log, LogLevel level, const char *prefix, const char *text, const char *end)
{
    if (level > log->level)
        return;
    g_autofree char *safe = text_for_terminal(text);
    bool on_main_thread = g_thread_self() == log->main_thread;

    g_mutex_lock(&log->mutex);
    erase_progress(log);
    fprintf(log->file, "%s%s%s", prefix, safe, end);
    fflush(log->file);
    if (level < LOG_DEBUG && log->listener) {
        /* At a prompt, plain information reads as the command's answer. */
        g_queue_push_tail(&log->undelivered,
                          g_strconcat(level == LOG_INFO ? "" : prefix, safe, end, NULL));
        if (!on_main_thread && !log->delivery_source)
            log->delivery_source =
                g_idle_add_full(G_PRIORITY_DEFAULT, deliver_from_loop, log, NULL);
    }
    g_mutex_unlock(&log->mutex);

    if (on_main_thread)
        log_deliver(log);
}

static void handle_message(G_GNUC_UNUSED const char *domain, GLogLevelFlags flags,
                           const char *message, void *log)
{
    if (flags & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        emit(log, LOG_ERROR, "Error: ", message, "\n");
    else if (flags & G_LOG_LEVEL_WARNING)
        emit(log, LOG_WARNING, "Warn : ", message, "\n");
    else if (flags & G_LOG_LEVEL_MESSAGE)
        emit(log, LOG_INFO, "Info : ", message, "\n");
    else
        emit(log, LOG_DEBUG, "Debug: ", message, "\n");
}

void log_print(Log *log, const char *text)
{
    emit(log, LOG_USER, "", text, "");
}

void log_print_cause_of_exit(Log *log, const char *text)
{
    log_print(log, text);
    g_autofree char *safe = text_for_terminal(text);
    if (log->file != stderr && log->level >= LOG_USER)
        fputs(safe, stderr);
}

Log *log_new(LogListener listener, void *context)
{
    Log *log = g_new0(Log, 1);
    log->level = LOG_INFO;
    log->listener = listener;
    log->context = context;
    log->main_thread = g_thread_self();
    log->file = stderr;
    g_mutex_init(&log->mutex);
    g_log_set_default_handler(handle_message, log);
    return log;
}

void log_free(Log *log)
{
    g_log_set_default_handler(g_log_default_handler, NULL);
    log_deliver(log);
    log_redirect(log, NULL, NULL);
    g_mutex_clear(&log->mutex);
    g_free(log);
}

LogLevel log_level(const Log *log)
{
    return log->level;
}

bool log_set_level(Log *log, const char *number, GError **error)
{
    gint64 level;
    if (!g_ascii_string_to_signed(number, 10, LOG_SILENT, LOG_MOST, &level, NULL))
        return fail(error, ERROR_INVALID, "the debug level must be from %d to %d, not '%s'",
                    LOG_SILENT, LOG_MOST, number);
    log->level = level;
    return true;
}

bool log_redirect(Log *log, const char *path, GError **error)
{
    if (path && !file_check_expendable(path, error))
        return fail_within(error, "cannot write the log to %s: ", path);
    FILE *file = path ? fopen(path, file_is_special(path) ? "ae" : "we") : stderr;
    if (!file)
        return fail(error, ERROR_INVALID, "cannot write the log to %s: %s", path,
                    g_strerror(errno));
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->mutex);
    if (log->file != stderr)
        fclose(log->file);
    log->file = file;
    return true;
}
