/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * On Ctrl-C, GDB sends nothing: it just stops listening to the command. That shows when it no
 * longer acknowledges the keep-alives, or sends its next packet. Either ends the command. While
 * it waits for that packet's acknowledgement, GDB discards what was left of the old output.
 */
#include "server/gdb/monitor.h"

#include "base/text.h"

#define CHECK_INTERVAL_MS 50
#define KEEP_ALIVE_INTERVAL (250 * MILLISECOND)
#define MAX_UNACKNOWLEDGED 6

void gdb_monitor_preview(GdbPeer *peer, const uint8_t *bytes, size_t size)
{
    if (!peer->monitoring)
        return;
    if (memchr(bytes, GDB_INTERRUPT, size) || memchr(bytes, GDB_START, size))
        peer->client.interrupted = true;
    if (memchr(bytes, GDB_ACK, size) && !peer->no_acks) {
        peer->acknowledges = true;
        peer->unacknowledged = 0;
    }
}

static gboolean keep_alive(void *context)
{
    GdbPeer *peer = context;
    connection_check_input(peer->connection);
    if (clock_now() < peer->next_keep_alive)
        return G_SOURCE_CONTINUE;
    peer->next_keep_alive = clock_now() + KEEP_ALIVE_INTERVAL;
    if (peer->acknowledges && peer->unacknowledged++ == MAX_UNACKNOWLEDGED) {
        g_message("GDB has stopped listening, as it does on Ctrl-C: ending its command");
        peer->client.interrupted = true;
    }
    gdb_send_console(peer, "");
    return G_SOURCE_CONTINUE;
}

static void check_input(Client *client)
{
    keep_alive(client->context);
}

static void write_log(Client *client, const char *text)
{
    gdb_send_console(client->context, text);
}

static void print(GdbPeer *peer, const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    g_autofree char *lines = g_strconcat(safe, g_str_has_suffix(safe, "\n") ? "" : "\n", NULL);
    if (*safe)
        gdb_send_console(peer, lines);
}

static char *evaluate(GdbPeer *peer, const char *script, GError **error)
{
    peer->client.write = write_log;
    peer->client.check_input = check_input;
    peer->client.context = peer;
    peer->monitoring = true;
    peer->acknowledges = peer->missed_halt = false;
    peer->next_keep_alive = clock_now() + KEEP_ALIVE_INTERVAL;
    unsigned timer = g_timeout_add(CHECK_INTERVAL_MS, keep_alive, peer);
    char *result = session_evaluate(peer->service->session, &peer->client, script, error);
    g_source_remove(timer);
    peer->monitoring = false;
    return result;
}

static bool handle_command(GdbRequest *request, GError **error)
{
    GdbPeer *peer = request->peer;
    size_t length = gdb_fields_left(&request->fields) / 2;
    g_autofree char *script = g_malloc0(length + 1);
    if (!gdb_take_hex(&request->fields, script, length) || gdb_fields_left(&request->fields) ||
        strlen(script) < length)
        return gdb_fail_malformed(error);

    g_autoptr(GError) failure = NULL;
    g_autofree char *result = evaluate(peer, script, &failure);
    g_autofree char *complaint = result ? NULL : session_describe_error(failure);
    print(peer, result ? result : complaint);
    /* The protocol has no way to say so to GDB itself. */
    if (peer->missed_halt && peer->target->state == TARGET_HALTED)
        print(peer,
              "The core has moved on. 'maintenance flush register-cache' updates GDB's view.");

    if (peer->client.leaving)
        connection_close(peer->connection);
    g_string_assign(request->reply, result ? "OK" : "E01");
    return true;
}

const GdbPacket gdb_monitor_packets[] = {
    {"qRcmd,", handle_command, 0},
    {0},
};
