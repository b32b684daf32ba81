/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

/* Cores take turns of this length, which bounds how far one can be ahead of another. */
#define TURN (100 * MICROSECOND)

typedef struct {
    void *self;
    void (*power_on)(void *self);
    GDestroyNotify destroy;
} Part;

static Core *core_at(const Board *board, unsigned index)
{
    return board->cores->pdata[index];
}

static void clear_part(void *element)
{
    const Part *part = element;
    part->destroy(part->self);
}

Board *board_new(const BoardModel *model, const BoardSettings *settings, GError **error)
{
    g_autoptr(Board) board = g_new(Board, 1);
    *board = (Board){
        .model = model,
        .settings = *settings,
        .timeline.lockstep = settings->lockstep,
        .breaches = breaches_new(),
        .bus = bus_new(NULL),
        .swo = swo_line_new(),
        .cores = g_ptr_array_new(),
        .debug_ports = g_ptr_array_new(),
        .taps = g_ptr_array_new(),
        .parts = g_array_new(false, false, sizeof(Part)),
    };
    g_array_set_clear_func(board->parts, clear_part);

    model->add_memories(board);
    board->functions = program_load(settings->firmware, model->elf_machine, board->bus, error);
    if (!board->functions)
        return NULL;
    model->add_cores(board);

    board_set_power(board, true);
    for (unsigned i = 0; settings->starts_halted && i < board->cores->len; i++)
        core_at(board, i)->kind->start_halted(core_at(board, i));
    board_clear_truth(board);
    board->timeline.epoch_us = g_get_monotonic_time();
    return g_steal_pointer(&board);
}

void board_free(Board *board)
{
    g_array_unref(board->parts);
    g_ptr_array_unref(board->taps);
    g_ptr_array_unref(board->debug_ports);
    g_ptr_array_unref(board->cores);
    g_clear_pointer(&board->functions, g_array_unref);
    swo_line_free(board->swo);
    bus_free(board->bus);
    breaches_free(board->breaches);
    g_free(board);
}

void *board_adopt(Board *board, void *part, void (*power_on)(void *part), GDestroyNotify destroy)
{
    g_array_append_vals(board->parts, &(Part){part, power_on, destroy}, 1);
    return part;
}

static void drive_reset(Board *board, bool pulse)
{
    if (board->reset_chip && (pulse || board->srst || !board->powered))
        board->reset_chip(board->chip);
    for (unsigned i = 0; i < board->cores->len; i++) {
        Core *core = core_at(board, i);
        core->kind->hold_in_reset(core, pulse || board->srst || !board->powered ||
                                            core->switched_off || core->held);
    }
}

static void serve_reset_request(Board *board)
{
    if (!board->reset_requested)
        return;
    board->reset_requested = false;
    drive_reset(board, true);
    drive_reset(board, false);
}

void board_catch_up(Board *board)
{
    serve_reset_request(board);
    while (board->cores_at < board->timeline.now) {
        SimTime turn = MIN(TURN, board->timeline.now - board->cores_at);
        if (board->time_to_interrupt)
            turn = MIN(turn, board->time_to_interrupt(board->chip));
        board->cores_at += turn;
        for (unsigned i = 0; i < board->cores->len; i++)
            core_at(board, i)->kind->advance(core_at(board, i), board->cores_at);
        if (board->advance_chip)
            board->advance_chip(board->chip, turn);
        serve_reset_request(board);
    }
}

void board_set_power(Board *board, bool powered)
{
    board_catch_up(board);
    for (unsigned i = 0; powered && !board->powered && i < board->parts->len; i++) {
        const Part *part = &g_array_index(board->parts, Part, i);
        if (part->power_on)
            part->power_on(part->self);
    }
    board->powered = powered;
    drive_reset(board, false);
}

void board_set_srst(Board *board, bool asserted)
{
    board_catch_up(board);
    board->srst = asserted;
    drive_reset(board, false);
}

void board_pulse_reset(Board *board)
{
    board_catch_up(board);
    board->reset_requested = true;
    serve_reset_request(board);
}

void board_reset_debug_logic(Board *board, Core *core)
{
    for (unsigned i = 0; i < board->parts->len; i++) {
        const Part *part = &g_array_index(board->parts, Part, i);
        if (part->self == core)
            part->power_on(core);
    }
}

void board_switch_core_off(Board *board, Core *core, bool off)
{
    board_catch_up(board);
    if (off)
        board_reset_debug_logic(board, core);
    core->switched_off = off;
    drive_reset(board, false);
}

void board_hold_core(Board *board, Core *core, bool held)
{
    board_catch_up(board);
    core->held = held;
    drive_reset(board, false);
}

void board_count_transfer(Board *board)
{
    if (board->on_transfer)
        board->on_transfer(board->on_transfer_context);
    board->transfers++;
}

void board_clear_truth(Board *board)
{
    board_catch_up(board);
    board->cleared_at = board->timeline.now;
    board->transfers = board->wire_clocks = board->peripheral_reads = 0;
    for (unsigned i = 0; i < board->cores->len; i++)
        ledger_clear(core_at(board, i)->ledger, board->timeline.now);
}

json_t *board_truth(Board *board)
{
    board_catch_up(board);
    json_t *cores = json_array();
    for (unsigned i = 0; i < board->cores->len; i++) {
        Core *core = core_at(board, i);
        json_t *truth = ledger_to_json(core->ledger, board->timeline.now);
        core->kind->describe(core, truth);
        if (core->switched_off)
            json_object_set_new(truth, "state", json_string("off"));
        json_array_append_new(cores, truth);
    }
    return json_pack(
        "{sf sI sI sI so so}", "seconds", time_in_seconds(board->timeline.now - board->cleared_at),
        "transfers", (json_int_t)board->transfers, "peripheral_reads",
        (json_int_t)board->peripheral_reads, "wire_clocks", (json_int_t)board->wire_clocks,
        "breaches", breaches_to_json(board->breaches), "cores", cores);
}
