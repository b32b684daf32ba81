/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/gdb_remote.h"

#include "base/number.h"

#define DEFAULT_HOST "localhost"
#define DEFAULT_PORT 1234 /* QEMU's */

static void init(Adapter *adapter)
{
    GdbAdapter *server = (GdbAdapter *)adapter;
    server->host = g_strdup(DEFAULT_HOST);
    server->port = DEFAULT_PORT;
}

static void finalize(Adapter *adapter)
{
    GdbAdapter *server = (GdbAdapter *)adapter;
    g_free(server->host);
    g_free(server->reset_command);
}

static bool open_server(Adapter *adapter, GError **error)
{
    GdbAdapter *server = (GdbAdapter *)adapter;
    server->client = gdb_client_connect(server->host, server->port, error);
    return server->client != NULL;
}

static void close_server(Adapter *adapter)
{
    g_clear_pointer(&((GdbAdapter *)adapter)->client, gdb_client_close);
}

static bool set_reset(G_GNUC_UNUSED Adapter *adapter, bool srst, bool trst, GError **error)
{
    return !(srst || trst) ||
           fail(error, ERROR_UNSUPPORTED, "a GDB server gives no access to the reset lines");
}

static bool set_host(Adapter *adapter, const char *const *words, G_GNUC_UNUSED GError **error)
{
    return adapter_set_text(&((GdbAdapter *)adapter)->host, words[0]);
}

static bool set_port(Adapter *adapter, const char *const *words, GError **error)
{
    return parse_port(words[0], &((GdbAdapter *)adapter)->port, error);
}

static bool choose(const char *word, const char *no, const char *yes, bool *choice, GError **error)
{
    if (!g_str_equal(word, no) && !g_str_equal(word, yes))
        return fail(error, ERROR_INVALID, "it must be %s or %s, not '%s'", no, yes, word);
    *choice = g_str_equal(word, yes);
    return true;
}

static bool set_attach(Adapter *adapter, const char *const *words, GError **error)
{
    return choose(words[0], "run", "halt", &((GdbAdapter *)adapter)->stays_halted, error);
}

static bool set_register_order(Adapter *adapter, const char *const *words, GError **error)
{
    return choose(words[0], "native", "little", &((GdbAdapter *)adapter)->little_registers, error);
}

static bool set_reset_command(Adapter *adapter, const char *const *words,
                              G_GNUC_UNUSED GError **error)
{
    g_autofree char *command = g_strjoinv(" ", (char **)words);
    return adapter_set_text(&((GdbAdapter *)adapter)->reset_command, command);
}

const AdapterDriver gdb_remote_driver = {
    .name = "gdb_remote",
    .transports = (const char *const[]){"gdb", NULL},
    .settings =
        (const AdapterSetting[]){
            {"attach", "run|halt", "What the core does once the server is reached.", 1, 1,
             set_attach},
            {"host", "HOST", "The server's name, or with port 0 its Unix socket.", 1, 1, set_host},
            {"port", "PORT", "The server's TCP port.", 1, 1, set_port},
            {"register_order", "native|little",
             "The byte order in which the server sends registers.", 1, 1, set_register_order},
            {"reset_command", "COMMAND...", "The server's monitor command for a reset.", 1,
             UINT_MAX, set_reset_command},
            {0},
        },
    .size = sizeof(GdbAdapter),
    .init = init,
    .finalize = finalize,
    .open = open_server,
    .close = close_server,
    .set_reset = set_reset,
};
