/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/gdb/server.h"

#include "command/arguments.h"
#include "server/gdb/description.h"
#include "server/gdb/peer.h"
#include "server/listener.h"

#define DEFAULT_PORT 3333

enum {
    MEMORY_MAP,
    TARGET_DESCRIPTION,
    NO_EFFECT,
};

typedef struct {
    GdbService service;
    Listener *listener;
} OpenPort;

typedef struct {
    Session *session;
    const Servers *servers;
    GdbSettings settings;
    Port first_port;
    GPtrArray *ports; /* OpenPort */
} GdbServer;

static void close_port(void *pointer)
{
    OpenPort *port = pointer;
    listener_free(port->listener);
    g_ptr_array_unref(port->service.peers);
    g_free(port);
}

static bool open_port(GdbServer *server, BoardTarget *target, Port *port, GError **error)
{
    if (!target->target || port->kind == PORT_DISABLED)
        return true;
    OpenPort *open = g_new0(OpenPort, 1);
    open->service =
        (GdbService){server->session, &server->settings, target, .peers = g_ptr_array_new()};
    g_ptr_array_add(server->ports, open);
    g_message("starting gdb server for %s", target->name);
    open->listener = listener_new(server->session, servers_address(server->servers), port,
                                  &gdb_protocol, &open->service, error);
    return open->listener != NULL;
}

static Port port_after(Port port)
{
    if (port.kind != PORT_TCP || port.number == UINT16_MAX)
        return (Port){PORT_DISABLED, 0};
    return (Port){PORT_TCP, port.number ? port.number + 1 : 0};
}

static bool open_ports(Board *board, void *context, GError **error)
{
    GdbServer *server = context;
    Port next = server->first_port;
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (g_str_equal(target->type_name, "mem_ap"))
            continue;
        Port port = next;
        /* A core with no driver keeps its number, so that the others have the ones users know. */
        if (!target->gdb_port)
            next = port_after(next);
        else if (!port_parse(target->gdb_port, &port, error))
            return false;
        if (!open_port(server, target, &port, error))
            return false;
        if (!target->gdb_port && server->first_port.kind == PORT_TCP && !server->first_port.number)
            server->first_port = port;
    }
    return true;
}

static const BoardObserver observer = {.initialized = open_ports};

static bool handle_port(Call *call, GError **error)
{
    GdbServer *server = call->data;
    return port_command(call, &server->first_port, error);
}

static bool handle_switch(Call *call, GError **error)
{
    GdbSettings *settings = &((GdbServer *)call->data)->settings;
    bool *switches[] = {[MEMORY_MAP] = &settings->memory_map,
                        [TARGET_DESCRIPTION] = &settings->target_description,
                        [NO_EFFECT] = &(bool){false}};
    return arg_switch(call, 0, call->name, switches[call->command->variant], error);
}

static bool handle_override(Call *call, GError **error)
{
    static const char *const names[] = {[OVERRIDE_NONE] = "disable",
                                        [OVERRIDE_HARDWARE] = "hard",
                                        [OVERRIDE_SOFTWARE] = "soft",
                                        NULL};
    GdbSettings *settings = &((GdbServer *)call->data)->settings;
    unsigned choice = settings->break_override;
    if (!arg_choice(call, 0, call->name, names, &choice, error))
        return false;
    settings->break_override = choice;
    if (choice == OVERRIDE_NONE)
        g_message("breakpoint type is not overridden");
    else
        g_message("force %s breakpoints", names[choice]);
    return true;
}

static bool handle_sync(Call *call, GError **error)
{
    const GdbServer *server = call->data;
    for (unsigned i = 0; i < server->ports->len; i++) {
        const GPtrArray *peers = ((const OpenPort *)server->ports->pdata[i])->service.peers;
        for (unsigned j = 0; j < peers->len; j++) {
            GdbPeer *peer = peers->pdata[j];
            if (&peer->client == session_client(call->session)) {
                peer->skip_step = true;
                return true;
            }
        }
    }
    return fail(error, ERROR_STATE, "'%s' works only through GDB's 'monitor'", call->name);
}

static bool handle_save_description(Call *call, GError **error)
{
    const Target *target = board_current_ready(session_board(call->session), error);
    if (!target)
        return false;
    g_autofree char *path = g_strconcat(target->name, ".xml", NULL);
    g_autofree char *xml = gdb_describe_target(target);
    return g_file_set_contents(path, xml, -1, error);
}

static const Command commands[] = {
    {"gdb port", "[NUMBER|disabled|pipe]",
     "Return the first target's GDB port, or set it before init. Further targets get the next "
     "numbers. 0 takes any free ports.",
     0, 1, STAGE_ANY, handle_port, 0},
    {"gdb breakpoint_override", "[hard|soft|disable]",
     "Show or set the one kind of breakpoint to use, whatever GDB asks for.", 0, 1, STAGE_ANY,
     handle_override, 0},
    {"gdb memory_map", "enable|disable", "Whether GDB is told of the flash banks.", 1, 1, STAGE_ANY,
     handle_switch, MEMORY_MAP},
    {"gdb target_description", "enable|disable", "Whether GDB is told of the core's registers.", 1,
     1, STAGE_ANY, handle_switch, TARGET_DESCRIPTION},
    {"gdb save_tdesc", "", "Write the current target's description for GDB to NAME.xml.", 0, 0,
     STAGE_EXEC, handle_save_description, 0},
    {"gdb sync", "", "Make GDB's next stepi read the registers afresh without stepping.", 0, 0,
     STAGE_ANY, handle_sync, 0},
    {"gdb flash_program", "enable|disable", "No effect: flash is never programmed.", 1, 1,
     STAGE_ANY, handle_switch, NO_EFFECT},
    {"gdb report_data_abort", "enable|disable", "No effect: GDB always learns of a failed access.",
     1, 1, STAGE_ANY, handle_switch, NO_EFFECT},
    {"gdb report_register_access_error", "enable|disable",
     "No effect: GDB always learns of a failed access.", 1, 1, STAGE_ANY, handle_switch, NO_EFFECT},
    {0},
};

static const CommandAlias aliases[] = {
    {"gdb_breakpoint_override", "gdb breakpoint_override", false},
    {"gdb_flash_program", "gdb flash_program", false},
    {"gdb_memory_map", "gdb memory_map", false},
    {"gdb_port", "gdb port", false},
    {"gdb_report_data_abort", "gdb report_data_abort", false},
    {"gdb_report_register_access_error", "gdb report_register_access_error", false},
    {"gdb_save_tdesc", "gdb save_tdesc", false},
    {"gdb_sync", "gdb sync", false},
    {"gdb_target_description", "gdb target_description", false},
    {0},
};

static void gdb_server_free(void *pointer)
{
    GdbServer *server = pointer;
    g_ptr_array_unref(server->ports);
    board_remove_observer(session_board(server->session), &observer, server);
    g_free(server);
}

void gdb_server_register(Session *session, const Servers *servers)
{
    GdbServer *server = g_new(GdbServer, 1);
    *server = (GdbServer){
        .session = session,
        .servers = servers,
        .settings = {.memory_map = true, .target_description = true},
        .first_port = {PORT_TCP, DEFAULT_PORT},
        .ports = g_ptr_array_new_with_free_func(close_port),
    };
    command_register(session, commands, server);
    command_register_aliases(session, aliases);
    board_add_observer(session_board(session), &observer, server);
    session_adopt(session, server, gdb_server_free);
}
