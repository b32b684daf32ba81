/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/board.h"

#include "command/hardware/component.h"
#include "command/hardware/hardware.h"

/* Handlers that fire one another, such as `halted` and `resumed`, must end somewhere. */
#define MAX_EVENT_DEPTH 32

typedef struct {
    const BoardObserver *observer;
    void *context;
} Observation;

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

static void (*const command_groups[])(Board *board) = {
    adapter_commands_register, breakpoint_commands_register, component_commands_register,
    core_commands_register,    riscv_commands_register,      dap_commands_register,
    flash_commands_register,   image_commands_register,      init_commands_register,
    memory_commands_register,  polling_commands_register,    register_commands_register,
    reset_commands_register,   reset_line_commands_register, run_commands_register,
    scan_commands_register,    stand_in_commands_register,   tap_commands_register,
    target_commands_register,  transport_commands_register,
};

static GHashTable *text_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static BoardState *state_new(Session *session)
{
    BoardState *state = g_new(BoardState, 1);
    *state = (BoardState){
        .session = session,
        .observers = g_array_new(false, false, sizeof(Observation)),
        .target_tables = g_array_new(false, false, sizeof(TargetTable)),
        .owned = g_ptr_array_new_with_free_func(g_free),
        .notices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .records = text_table_new(),
        .early_settings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev),
        .tap_events = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)handlers_free),
        .routed_taps = g_ptr_array_new(),
        .daps = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .components = g_ptr_array_new_with_free_func((GDestroyNotify)component_free),
    };
    return state;
}

static void state_free(BoardState *state)
{
    g_clear_handle_id(&state->poll_source, g_source_remove);
    g_array_unref(state->observers);
    g_array_unref(state->target_tables);
    g_ptr_array_unref(state->owned);
    g_hash_table_unref(state->notices);
    g_hash_table_unref(state->records);
    g_hash_table_unref(state->early_settings);
    g_hash_table_unref(state->tap_events);
    g_ptr_array_unref(state->routed_taps);
    g_hash_table_unref(state->daps);
    g_ptr_array_unref(state->components);
    g_free(state);
}

Board *board_new(Jim_Interp *interp)
{
    Board *board = g_new(Board, 1);
    *board = (Board){
        .interp = interp,
        .chain = jtag_chain_new(),
        .daps = g_ptr_array_new_with_free_func((GDestroyNotify)dap_free),
        .targets = g_ptr_array_new_with_free_func((GDestroyNotify)board_target_free),
        .state = state_new(session_of(interp)),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(command_groups); i++)
        command_groups[i](board);
    return board;
}

void board_free(Board *board)
{
    board_settle_chain(board, NULL);
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        if (board_target_reachable(target) && target->target->examined)
            target_detach(target->target);
    }
    for (unsigned i = 0; i < board->daps->len; i++)
        dap_disconnect(board->daps->pdata[i]);

    g_ptr_array_unref(board->targets);
    state_free(board->state);
    g_ptr_array_unref(board->daps);
    jtag_chain_free(board->chain);
    adapter_free(board->adapter);
    g_free(board);
}

void board_notice(Board *board, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_add(board->state->notices, text))
        g_message("%s", text);
}

bool board_check_new_name(const Board *board, const char *name, GError **error)
{
    if (!*name || strchr(name, ' '))
        return fail(error, ERROR_INVALID, "a name must be one word, not '%s'", name);
    /* Chips and cores are often named like a flash driver or a family, which is no obstacle. */
    bool is_object = board_find_target(board, name, NULL) || board_find_dap(board, name, NULL);
    if (is_object || (command_exists(board->state->session, name) && !is_stand_in(name)))
        return fail(error, ERROR_INVALID, "there is already a command or object '%s'", name);
    return true;
}

bool board_call_hook(Board *board, const char *name, const char *argument, GError **error)
{
    return session_runf(board->state->session, error, "%s %s", name, argument ?: "");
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

/* Observers and events. */

void board_add_observer(Board *board, const BoardObserver *observer, void *context)
{
    g_array_append_vals(board->state->observers, &(Observation){observer, context}, 1);
}

static Observation observation(const Board *board, unsigned index)
{
    return g_array_index(board->state->observers, Observation, index);
}

void board_remove_observer(Board *board, const BoardObserver *observer, void *context)
{
    for (unsigned i = board->state->observers->len; i-- > 0;) {
        if (observation(board, i).observer == observer && observation(board, i).context == context)
            g_array_remove_index(board->state->observers, i);
    }
}

bool board_announce_init(Board *board, GError **error)
{
    for (unsigned i = 0; i < board->state->observers->len; i++) {
        Observation each = observation(board, i);
        if (each.observer->initialized && !each.observer->initialized(board, each.context, error))
            return false;
    }
    return true;
}

void board_announce_reset(Board *board, const char *mode)
{
    for (unsigned t = 0; t < board->targets->len; t++) {
        for (unsigned i = 0; i < board->state->observers->len; i++) {
            Observation each = observation(board, i);
            if (each.observer->reset)
                each.observer->reset(board->targets->pdata[t], mode, each.context);
        }
    }
}

bool board_fire(BoardTarget *target, const char *event)
{
    Board *board = target->board;
    for (unsigned i = 0; i < board->state->observers->len; i++) {
        Observation each = observation(board, i);
        if (each.observer->event)
            each.observer->event(target, event, each.context);
    }
    if (board->state->event_depth == MAX_EVENT_DEPTH) {
        g_warning("event %s is skipped: handlers nest more than %d deep", event, MAX_EVENT_DEPTH);
        return false;
    }

    g_autofree char *owner = g_strconcat("target ", target->name, NULL);
    BoardTarget *outer = board->current;
    board->current = target;
    board->state->event_depth++;
    bool has_script = handlers_run(target->events, event, owner);
    board->state->event_depth--;
    board->current = outer;
    return has_script;
}

void board_report_halt(const BoardTarget *target)
{
    g_autofree char *description = target_describe_halt(target->target, NULL);
    if (!description)
        return;
    g_autofree char *text = g_strdup_printf("[%s] %s\n", target->name, description);
    log_print(session_log(target->board->state->session), text);
}

static void on_target_event(G_GNUC_UNUSED Target *core, TargetEvent event, void *target)
{
    if (event == TARGET_EVENT_RESUMED) {
        board_fire(target, "resumed");
        return;
    }
    board_report_halt(target);
    board_fire(target, "gdb-halt");
    board_fire(target, "halted");
}

/* Targets. */

static void flash_bank_free(void *pointer)
{
    FlashBank *bank = pointer;
    g_free(bank->name);
    g_free(bank->driver);
    g_free(bank);
}

BoardTarget *board_target_new(Board *board, const char *name, const char *type_name,
                              const TargetType *type)
{
    BoardTarget *target = g_new(BoardTarget, 1);
    *target = (BoardTarget){
        .board = board,
        .name = g_strdup(name),
        .type_name = g_intern_string(type_name),
        .target = type ? target_new(type, name) : NULL,
        .flash_banks = g_ptr_array_new_with_free_func(flash_bank_free),
        .events = handlers_new(board->state->session, target_events),
        .options = text_table_new(),
        .gdb_max_connections = 1,
    };
    Jim_Obj *halt_on_attach[] = {Jim_NewStringObj(board->interp, "gdb-attach", -1),
                                 Jim_NewStringObj(board->interp, "halt 1000", -1)};
    handlers_set(target->events, halt_on_attach, NULL);
    Jim_FreeNewObj(board->interp, halt_on_attach[0]);
    if (target->target)
        target_add_listener(target->target, on_target_event, target);
    return target;
}

void board_target_free(BoardTarget *target)
{
    g_clear_pointer(&target->target, target_free);
    g_ptr_array_unref(target->flash_banks);
    handlers_free(target->events);
    g_hash_table_unref(target->options);
    g_free(target->gdb_port);
    g_free(target->failure);
    g_free(target->name);
    g_free(target);
}

void board_add_target(Board *board, BoardTarget *target)
{
    g_ptr_array_add(board->targets, target);
    board->current = target;
    for (unsigned i = 0; i < board->state->target_tables->len; i++) {
        TargetTable table = g_array_index(board->state->target_tables, TargetTable, i);
        command_register_under(board->state->session, target->name, table.rows, table.data);
    }
}

void board_add_object_commands(Board *board, const Command *table, void *data)
{
    g_array_append_vals(board->state->target_tables, &(TargetTable){table, data}, 1);
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        command_register_under(board->state->session, target->name, table, data);
    }
}

void board_add_target_commands(Board *board, const Command *table, void *data)
{
    command_register(board->state->session, table, data);
    board_add_object_commands(board, table, data);
}

BoardTarget *board_find_target(const Board *board, const char *name, GError **error)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (g_str_equal(target->name, name))
            return target;
    }
    uint64_t number;
    if (parse_unsigned(name, "", 0, UINT_MAX, &number, NULL) && number < board->targets->len)
        return board->targets->pdata[number];
    error_set(error, ERROR_INVALID, "there is no target '%s'; see 'targets'", name);
    return NULL;
}

static BoardTarget *current_target(const Board *board, GError **error)
{
    if (!board->current)
        error_set(error, ERROR_STATE, "there is no target; load a target's config file first");
    return board->current;
}

BoardTarget *board_call_target(const Call *call, GError **error)
{
    if (g_str_equal(call->name, call->command->name))
        return current_target(call_board(call), error);
    g_autofree char *name = g_strndup(call->name, strcspn(call->name, " "));
    return board_find_target(call_board(call), name, error);
}

bool board_target_reachable(const BoardTarget *target)
{
    return target->target && target->tap->enabled;
}

bool board_check_reachable(const BoardTarget *target, GError **error)
{
    Board *board = target->board;
    if (!board->initialized && !board->initializing)
        return fail(error, ERROR_STATE, "target %s is not attached; run 'init'", target->name);
    if (!target->target)
        return fail(error, ERROR_UNSUPPORTED, "target %s: %s cores are not supported", target->name,
                    target->type_name);
    if (!target->tap->enabled)
        return fail(error, ERROR_STATE, "target %s: its TAP is disabled", target->name);
    return board_settle_chain(board, error);
}

Target *board_target_ready(BoardTarget *target, GError **error)
{
    if (!board_check_reachable(target, error))
        return NULL;
    if (target->target->examined)
        return target->target;
    if (target->failure)
        error_set(error, ERROR_STATE, "target %s is not examined: %s", target->name,
                  target->failure);
    else
        error_set(error, ERROR_STATE, "target %s is not examined yet; run '%s arp_examine'",
                  target->name, target->name);
    return NULL;
}

Target *board_current_ready(Board *board, GError **error)
{
    BoardTarget *target = current_target(board, error);
    return target ? board_target_ready(target, error) : NULL;
}

Target *call_core(const Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    return target ? board_target_ready(target, error) : NULL;
}

bool board_resume(BoardTarget *target, GError **error)
{
    Target *core = board_target_ready(target, error);
    if (!core)
        return false;
    board_fire(target, "resume-start");
    if (!target_resume(core, error))
        return false;
    board_fire(target, "resume-end");
    return true;
}

bool board_step(BoardTarget *target, GError **error)
{
    Target *core = board_target_ready(target, error);
    if (!core)
        return false;
    board_fire(target, "step-start");
    if (!target_step(core, error))
        return false;
    board_fire(target, "step-end");
    return true;
}
