/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests and replies, and what happens when they fail. */
#include "base/text.h"
#include "target/gdb_remote/remote.h"

#define QUOTED_BYTES 24

bool remote_lose(Remote *remote, GError *failure, GError **error)
{
    adapter_close(&remote->server->adapter);
    g_clear_error(&remote->loss);
    remote->loss = g_error_copy(failure);
    remote->target.lost = true;
    g_propagate_error(error, failure);
    return false;
}

bool remote_fail_nonsense(Remote *remote, const GString *reply, GError **error)
{
    g_autofree char *start = g_strndup(reply->str, QUOTED_BYTES);
    g_autofree char *quoted = g_strescape(start, NULL);
    GError *failure = NULL;
    error_set(&failure, ERROR_LINK, "the GDB server sends garbage: \"%s\"%s", quoted,
              reply->len > QUOTED_BYTES ? "..." : "");
    return remote_lose(remote, failure, error);
}

static bool check_connected(const Remote *remote, GError **error)
{
    if (remote->loss)
        g_propagate_error(error, g_error_copy(remote->loss));
    return !remote->loss;
}

bool remote_send(Remote *remote, const char *packet, GError **error)
{
    GError *failure = NULL;
    return check_connected(remote, error) &&
           (gdb_client_send(remote->server->client, packet, &failure) ||
            remote_lose(remote, failure, error));
}

/* Returns false for any other packet. */
static bool log_console_output(const Remote *remote, const GString *packet)
{
    g_autofree char *output = gdb_parse_console_output(packet);
    if (!output)
        return false;
    g_autofree char *text = text_for_terminal(g_strchomp(output));
    if (*text)
        g_message("[%s] server: %s", remote->target.name, text);
    return true;
}

bool remote_receive(Remote *remote, bool wait, const GString **packet, GError **error)
{
    if (!check_connected(remote, error))
        return false;
    GdbClient *client = remote->server->client;
    GError *failure = NULL;
    Nanoseconds now = clock_now(), limit = now + GDB_REPLY_TIMEOUT;
    do {
        if (!gdb_client_receive(client, wait ? limit : now, packet, &failure))
            return remote_lose(remote, failure, error);
        if (*packet && !log_console_output(remote, *packet))
            return true;
    } while (*packet && clock_now() < limit);
    *packet = NULL;
    if (!wait)
        return true;
    gdb_client_fail_silent(client, &failure);
    return remote_lose(remote, failure, error);
}

const GString *remote_ask(Remote *remote, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *request = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const GString *reply;
    if (!remote_send(remote, request, error) || !remote_receive(remote, true, &reply, error))
        return NULL;
    if (reply->len == 0) {
        error_set(error, ERROR_UNSUPPORTED, "the GDB server does not support that");
    } else if (gdb_is_error(reply)) {
        g_autofree char *quoted = g_strescape(reply->str, NULL);
        error_set(error, ERROR_FAULT, "the GDB server refuses (%.80s)", quoted);
    } else {
        return reply;
    }
    return NULL;
}

bool remote_expect_ok(Remote *remote, const GString *reply, GError **error)
{
    return reply && (g_str_equal(reply->str, "OK") || remote_fail_nonsense(remote, reply, error));
}
