/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/board.h"

#include "command/hardware/handlers.h"

typedef struct {
    const Command *rows;
    void *data;
} TargetTable;

/* clang-format off */
static const char *const target_events[] = {
    "examine-start", "examine-fail", "examine-end",
    "halted", "resumed", "resume-start", "resume-end", "step-start", "step-end",
    "debug-halted", "debug-resumed",
    "reset-start", "reset-assert-pre", "reset-assert", "reset-assert-post",
    "reset-deassert-pre", "reset-deassert-post", "reset-init", "reset-end",
    "gdb-attach", "gdb-detach", "gdb-start", "gdb-end", "gdb-halt",
    "gdb-flash-erase-start", "gdb-flash-erase-end", "gdb-flash-write-start", "gdb-flash-write-end",
    "trace-config", "check-availability", "become-available", "become-unavailable",
    "semihosting-user-cmd-0x100", "semihosting-user-cmd-0x101", "semihosting-user-cmd-0x102",
    "semihosting-user-cmd-0x103", "semihosting-user-cmd-0x104", "semihosting-user-cmd-0x105",
    "semihosting-user-cmd-0x106", "semihosting-user-cmd-0x107",
    NULL,
};
/* clang-format on */

static const char *const tap_events[] = {"post-reset", "setup", "tap-enable", "tap-disable", NULL};

Binding *binding_new(Session *session, GDestroyNotify free_component)
{
    Binding *binding = g_new(Binding, 1);
    *binding = (Binding){
        .session = session,
        .target_tables = g_array_new(false, false, sizeof(TargetTable)),
        .handlers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)handlers_free),
        .daps = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .components = g_ptr_array_new_with_free_func(free_component),
        .records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .free_names = g_hash_table_new(g_str_hash, g_str_equal),
        .owned = g_ptr_array_new_with_free_func(g_free),
    };
    return binding;
}

void binding_free(Binding *binding)
{
    g_array_unref(binding->target_tables);
    g_hash_table_unref(binding->handlers);
    g_hash_table_unref(binding->daps);
    g_ptr_array_unref(binding->components);
    g_hash_table_unref(binding->records);
    g_hash_table_unref(binding->free_names);
    g_ptr_array_unref(binding->owned);
    g_free(binding);
}

Board *call_board(const Call *call)
{
    return session_board(call->session);
}

static Handlers *add_handlers(Binding *binding, const void *object, const char *const *events)
{
    Handlers *handlers = handlers_new(binding->session, events);
    g_hash_table_insert(binding->handlers, (void *)object, handlers);
    return handlers;
}

Handlers *target_handlers(const BoardTarget *target)
{
    Binding *binding = binding_of(target->board);
    Handlers *handlers = g_hash_table_lookup(binding->handlers, target);
    if (handlers)
        return handlers;
    handlers = add_handlers(binding, target, target_events);
    Jim_Interp *interp = session_interp(binding->session);
    Jim_Obj *halt_on_attach[] = {Jim_NewStringObj(interp, "gdb-attach", -1),
                                 Jim_NewStringObj(interp, "halt 1000", -1)};
    handlers_set(handlers, halt_on_attach, NULL);
    Jim_FreeNewObj(interp, halt_on_attach[0]);
    return handlers;
}

Handlers *tap_handlers(const Board *board, const JtagTap *tap)
{
    Binding *binding = binding_of(board);
    return g_hash_table_lookup(binding->handlers, tap) ?: add_handlers(binding, tap, tap_events);
}

bool board_check_new_name(const Board *board, const char *name, GError **error)
{
    if (!*name || strchr(name, ' '))
        return fail(error, ERROR_INVALID, "a name must be one word, not '%s'", name);
    /* Chips and cores are often named like a flash driver or a family, which is no obstacle. */
    bool is_object = board_find_target(board, name, NULL) || board_find_dap(board, name, NULL);
    if (is_object || (command_exists(binding_of(board)->session, name) &&
                      !g_hash_table_contains(binding_of(board)->free_names, name)))
        return fail(error, ERROR_INVALID, "there is already a command or object '%s'", name);
    return true;
}

void board_add_object_commands(Board *board, const Command *table, void *data)
{
    g_array_append_vals(binding_of(board)->target_tables, &(TargetTable){table, data}, 1);
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        command_register_under(binding_of(board)->session, target->name, table, data);
    }
}

void board_add_target_commands(Board *board, const Command *table, void *data)
{
    command_register(binding_of(board)->session, table, data);
    board_add_object_commands(board, table, data);
}

void board_bind_target(BoardTarget *target)
{
    Board *board = target->board;
    target_handlers(target);
    for (unsigned i = 0; i < binding_of(board)->target_tables->len; i++) {
        TargetTable table = g_array_index(binding_of(board)->target_tables, TargetTable, i);
        command_register_under(binding_of(board)->session, target->name, table.rows, table.data);
    }
}

BoardTarget *board_call_target(const Call *call, GError **error)
{
    if (g_str_equal(call->name, call->command->name))
        return board_current_target(call_board(call), error);
    g_autofree char *name = g_strndup(call->name, strcspn(call->name, " "));
    return board_find_target(call_board(call), name, error);
}

Target *call_core(const Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    return target ? board_target_ready(target, error) : NULL;
}

bool call_return_names(Call *call, const GPtrArray *objects, size_t offset)
{
    Jim_Obj *list = Jim_NewListObj(call->interp, NULL, 0);
    for (unsigned i = 0; i < objects->len; i++) {
        const char *name = G_STRUCT_MEMBER(char *, objects->pdata[i], offset);
        Jim_ListAppendElement(call->interp, list, Jim_NewStringObj(call->interp, name, -1));
    }
    return call_return_object(call, list);
}
