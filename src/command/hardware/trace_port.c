/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/hardware/trace_port.h"

#include "base/number.h"
#include "command/hardware/groups.h"
#include "command/hardware/handlers.h"

#define NRZ "uart"

static const char *option(const Component *port, const char *name)
{
    return g_hash_table_lookup(port->options, name);
}

static void set_option(Component *port, const char *name, const char *value)
{
    g_hash_table_insert(port->options, g_strdup(name), g_strdup(value));
}

/* A chip with both kinds has its SWO pin on the `swo`; one with several cores, a TPIU for each. */
static unsigned fitness(const Component *port, const Target *core)
{
    if (port->kind == COMPONENT_CTI || port->dap != core->dap)
        return 0;
    bool is_own = port->ap == core->ap;
    if (!is_own && port->base == CORTEX_M_TPIU && core->has_ap)
        return 0; /* that address is private to another core */
    return 1 + is_own + 2 * (port->kind == COMPONENT_SWO) + 4 * port->enabled;
}

static Component *find_port(const Board *board, const Target *core)
{
    Component *best = NULL;
    for (unsigned i = 0; i < binding_of(board)->components->len; i++) {
        Component *port = binding_of(board)->components->pdata[i];
        if (fitness(port, core) > (best ? fitness(best, core) : 0))
            best = port;
    }
    return best;
}

void trace_port_fire(Component *port, const char *event)
{
    if (!port)
        return;
    Board *board = port->board;
    BoardTarget *current = board->current; /* scripts pick the target that they write through */
    board->event_depth++;
    handlers_run(port->events, event, port->name);
    board->event_depth--;
    board->current = current;
}

static bool read_frequency(const Component *port, const char *name, unsigned *hz, GError **error)
{
    uint64_t number = 0;
    if (option(port, name) &&
        !parse_unsigned(option(port, name), name, 0, UINT_MAX, &number, error))
        return fail_within(error, "%s: ", port->name);
    *hz = number;
    return true;
}

bool trace_port_prepare(Board *board, Target *core, Component **found, GError **error)
{
    Component *port = *found = find_port(board, core);
    TracePort *settings = &core->trace_port;
    *settings = (TracePort){0};
    if (!port)
        return true;
    const char *protocol = option(port, "-protocol") ?: NRZ;
    if (!g_str_equal(protocol, NRZ))
        return fail(error, ERROR_UNSUPPORTED, "-method swo needs -protocol " NRZ ", and %s has %s",
                    port->name, protocol);
    if (!read_frequency(port, "-traceclk", &settings->clock_hz, error) ||
        !read_frequency(port, "-pin-freq", &settings->fastest_baud, error))
        return false;
    settings->ap = port->base == CORTEX_M_TPIU ? NULL : mem_ap_get(port->dap, port->ap);
    settings->base = port->base;
    settings->swo_only = port->kind == COMPONENT_SWO;

    /* The scripts ask, to know which pins to set up. */
    set_option(port, "-protocol", NRZ);
    trace_port_fire(port, "pre-enable");
    return true;
}

/* OpenOCD 0.11's spelling. It needed no object, so one is made where the config has none. */
static Component *port_of_current_target(Call *call, GError **error)
{
    Board *board = call_board(call);
    const BoardTarget *target = board->current;
    if (!target || !target->target || !target->dap) {
        error_set(error, ERROR_STATE, "'tpiu config' needs a current target that is a Cortex-M");
        return NULL;
    }
    Component *port = find_port(board, target->target);
    if (port)
        return port;
    g_autofree char *name = g_strconcat(target->name, ".tpiu", NULL);
    port = component_new(call, name, COMPONENT_TPIU);
    port->dap = target->dap;
    port->ap = target->target->ap;
    set_option(port, "-dap", target->dap->name);
    component_add(port);
    return port;
}

static bool handle_config(Call *call, GError **error)
{
    /* In the order of how many words they take. */
    static const char *const modes[] = {"disable", "external", "internal", NULL};
    unsigned mode;
    if (!parse_choice(call->argv[0], "the mode", modes, &mode, error))
        return false;
    unsigned count = call->argc - MIN(mode, call->argc);
    const char *const *words = call->argv + mode;
    if (mode ? count < 3 || count > 4 : call->argc > 1)
        return call_fail_usage(call, error);
    Component *port = port_of_current_target(call, error);
    if (!port)
        return false;
    if (mode) {
        set_option(port, "-protocol", words[0]);
        set_option(port, g_str_equal(words[0], "sync") ? "-port-width" : "-formatter", words[1]);
        set_option(port, "-traceclk", words[2]);
        set_option(port, "-pin-freq", count > 3 ? words[3] : "0");
    }
    component_enable(port, mode);
    return true;
}

static const Command commands[] = {
    {"tpiu config", "disable|external|internal [FILE] [PROTOCOL FORMATTER TRACECLK [BAUD]]",
     "Set up the current target's trace port, in the older way.", 1, 6, STAGE_ANY, handle_config,
     0},
    {0},
};

void trace_port_commands_register(Session *session)
{
    command_register(session, commands, NULL);
}
