/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/board.h"

#include "base/number.h"
#include "board/memory_map.h"
#include "board/scan.h"

/* Handlers that fire one another, such as `halted` and `resumed`, must end somewhere. */
#define MAX_EVENT_DEPTH 32

typedef struct {
    const BoardObserver *observer;
    void *context;
} Observation;

Board *board_new(const BoardScripting *scripting, void *context)
{
    Board *board = g_new(Board, 1);
    *board = (Board){
        .scripting = scripting,
        .scripting_context = context,
        .early_settings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev),
        .chain = jtag_chain_new(),
        .routed_taps = g_ptr_array_new(),
        .daps = g_ptr_array_new_with_free_func((GDestroyNotify)dap_free),
        .targets = g_ptr_array_new_with_free_func((GDestroyNotify)board_target_free),
        .observers = g_array_new(false, false, sizeof(Observation)),
        .notices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return board;
}

void board_free(Board *board)
{
    board_prepare_chain(board, NULL);
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        if (board_target_reachable(target) && target->target->examined)
            target_detach(target->target);
    }
    chip_restore_settings(&board->chip);
    for (unsigned i = 0; i < board->daps->len; i++)
        dap_disconnect(board->daps->pdata[i]);

    g_clear_handle_id(&board->poll_source, g_source_remove);
    board->scripting->free_context(board->scripting_context);
    g_hash_table_unref(board->notices);
    g_array_unref(board->observers);
    g_ptr_array_unref(board->targets);
    g_ptr_array_unref(board->routed_taps);
    g_hash_table_unref(board->early_settings);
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
    if (g_hash_table_add(board->notices, text))
        g_message("%s", text);
}

/* Observers and events. */

void board_add_observer(Board *board, const BoardObserver *observer, void *context)
{
    g_array_append_vals(board->observers, &(Observation){observer, context}, 1);
}

static Observation observation(const Board *board, unsigned index)
{
    return g_array_index(board->observers, Observation, index);
}

void board_remove_observer(Board *board, const BoardObserver *observer, void *context)
{
    for (unsigned i = board->observers->len; i-- > 0;) {
        if (observation(board, i).observer == observer && observation(board, i).context == context)
            g_array_remove_index(board->observers, i);
    }
}

bool board_announce_init(Board *board, GError **error)
{
    for (unsigned i = 0; i < board->observers->len; i++) {
        Observation each = observation(board, i);
        if (each.observer->initialized && !each.observer->initialized(board, each.context, error))
            return false;
    }
    return true;
}

void board_announce_reset(Board *board, const char *mode)
{
    for (unsigned t = 0; t < board->targets->len; t++) {
        for (unsigned i = 0; i < board->observers->len; i++) {
            Observation each = observation(board, i);
            if (each.observer->reset)
                each.observer->reset(board->targets->pdata[t], mode, each.context);
        }
    }
}

bool board_overwrite(BoardTarget *target, uint64_t address, unsigned width, const uint8_t *bytes,
                     size_t size, GError **error)
{
    LINK_LOCKED(target->target->lock);
    for (unsigned i = 0; i < target->board->observers->len; i++) {
        Observation each = observation(target->board, i);
        if (each.observer->write)
            each.observer->write(target, address, bytes, size, each.context);
    }
    return target_write_memory(target->target, address, width, bytes, size, error);
}

bool board_fire_checked(BoardTarget *target, const char *event)
{
    Board *board = target->board;
    for (unsigned i = 0; i < board->observers->len; i++) {
        Observation each = observation(board, i);
        if (each.observer->event)
            each.observer->event(target, event, each.context);
    }
    if (board->event_depth == MAX_EVENT_DEPTH) {
        g_warning("event %s is skipped: handlers nest more than %d deep", event, MAX_EVENT_DEPTH);
        return false;
    }

    g_autofree char *owner = g_strconcat("target ", target->name, NULL);
    BoardTarget *outer = board->current;
    board->current = target;
    board->event_depth++;
    bool succeeded = board->scripting->run_handler(board, target, event, owner);
    board->event_depth--;
    board->current = outer;
    return succeeded;
}

bool board_fire(BoardTarget *target, const char *event)
{
    bool has_handler = target->board->scripting->has_handler(target->board, target, event);
    board_fire_checked(target, event);
    return has_handler;
}

void board_report_halt(const BoardTarget *target)
{
    g_autofree char *description = target_describe_halt(target->target, NULL);
    if (!description)
        return;
    g_autofree char *text = g_strdup_printf("[%s] %s\n", target->name, description);
    target->board->scripting->print(target->board, text);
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

/* Debug ports and targets. */

Dap *board_add_dap(Board *board, Dap *dap)
{
    g_ptr_array_add(board->daps, dap);
    board->scripting->dap_added(board, dap);
    return dap;
}

Dap *board_find_dap(const Board *board, const char *name, GError **error)
{
    for (unsigned i = 0; i < board->daps->len; i++) {
        Dap *dap = board->daps->pdata[i];
        if (g_str_equal(dap->name, name))
            return dap;
    }
    error_set(error, ERROR_INVALID, "there is no DAP '%s'", name);
    return NULL;
}

static void flash_bank_free(void *pointer)
{
    FlashBank *bank = pointer;
    g_free(bank->name);
    g_free(bank->driver);
    g_free(bank);
}

static bool may_be_flash(const void *target, uint64_t address, uint64_t size)
{
    return board_may_be_flash(target, address, size);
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
        .ram_regions = g_array_new(false, false, sizeof(MemoryRange)),
        .options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .gdb_max_connections = 1,
    };
    if (target->target) {
        target_add_listener(target->target, on_target_event, target);
        target->target->may_be_flash = may_be_flash;
        target->target->flash_context = target;
    }
    return target;
}

void board_target_free(BoardTarget *target)
{
    g_clear_pointer(&target->target, target_free);
    g_ptr_array_unref(target->flash_banks);
    g_array_unref(target->ram_regions);
    g_hash_table_unref(target->options);
    g_free(target->gdb_port);
    g_free(target->failure);
    g_free(target->name);
    g_free(target);
}

void board_place_target(BoardTarget *target, Dap *dap, JtagTap *tap)
{
    target->dap = dap;
    target->tap = tap;
    if (target->target) {
        target->target->dap = dap;
        target->target->tap = tap;
    }
}

void board_add_target(Board *board, BoardTarget *target)
{
    g_ptr_array_add(board->targets, target);
    board->current = target;
    board->scripting->target_added(target);
}

void board_group_targets(const GPtrArray *targets)
{
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (unsigned i = 0; i < targets->len; i++) {
        Target *core = ((BoardTarget *)targets->pdata[i])->target;
        if (core)
            target_join_group(core, group);
    }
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

BoardTarget *board_current_target(const Board *board, GError **error)
{
    if (!board->current)
        error_set(error, ERROR_STATE, "there is no target; load a target's config file first");
    return board->current;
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
    return board_prepare_chain(board, error);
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
    BoardTarget *target = board_current_target(board, error);
    return target ? board_target_ready(target, error) : NULL;
}

void board_spare_running_cores(Board *board)
{
    board->riscv.spares_running_harts = true;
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
