/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/hardware/scripting.h"

#include "command/hardware/component.h"
#include "command/hardware/groups.h"
#include "command/hardware/handlers.h"

static void (*const command_groups[])(Session *session) = {
    adapter_commands_register,    breakpoint_commands_register, component_commands_register,
    core_commands_register,       dap_commands_register,        flash_commands_register,
    image_commands_register,      init_commands_register,       memory_commands_register,
    polling_commands_register,    register_commands_register,   reset_commands_register,
    reset_line_commands_register, riscv_commands_register,      run_commands_register,
    scan_commands_register,       tap_commands_register,        target_commands_register,
    trace_port_commands_register, transport_commands_register,  unimplemented_commands_register,
};

static bool has_handler(Board *board, const void *object, const char *event)
{
    const Handlers *handlers = g_hash_table_lookup(binding_of(board)->handlers, object);
    return handlers && handlers_get(handlers, event);
}

static bool run_handler(Board *board, const void *object, const char *event, const char *owner)
{
    const Handlers *handlers = g_hash_table_lookup(binding_of(board)->handlers, object);
    return !handlers || handlers_run(handlers, event, owner);
}

static bool call_hook(Board *board, const char *name, const char *argument, GError **error)
{
    return session_runf(binding_of(board)->session, error, "%s %s", name, argument ?: "");
}

static bool wait_for(Board *board, Nanoseconds timeout, WaitCheck check, void *context,
                     GError **error)
{
    return session_wait(binding_of(board)->session, timeout, check, context, error);
}

static void print(Board *board, const char *text)
{
    log_print(session_log(binding_of(board)->session), text);
}

static const BoardScripting tcl = {
    .has_handler = has_handler,
    .run_handler = run_handler,
    .call_hook = call_hook,
    .wait = wait_for,
    .print = print,
    .target_added = board_bind_target,
    .dap_added = dap_commands_add_object,
    .free_context = (GDestroyNotify)binding_free,
};

Board *scripted_board_new(Session *session)
{
    return board_new(&tcl, binding_new(session, (GDestroyNotify)component_free));
}

void hardware_commands_register(Session *session)
{
    for (size_t i = 0; i < G_N_ELEMENTS(command_groups); i++)
        command_groups[i](session);
}
