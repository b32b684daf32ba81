/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/injector.h"

typedef enum {
    FAULT_WAIT,
    FAULT_BUS_ERROR,
    FAULT_PARITY,
    FAULT_NO_ANSWER,
    FAULT_SLOW_BUS,
    FAULT_SLOW_HALT,
    FAULT_SLOW_REGISTER,
    FAULT_RESET,
    FAULT_EXTERNAL_HALT,
    FAULT_LOST_LINK,
    FAULT_NO_POWER,
    FAULT_LOCKED,
    FAULT_NO_SECURE_DEBUG,
    FAULT_MEMORY_SLEEPS,
    FAULT_UNAVAILABLE,
    FAULT_POWER_DOWN,
    FAULT_NO_HALT,
    FAULT_NO_SAMPLING,
    FAULT_LAST_CORE_OFF,
    FAULT_LAST_CORE_HELD,
    FAULT_SWO_NOISE,
    FAULT_KINDS,
} FaultKind;

static const char *const names[FAULT_KINDS + 1] = {
    [FAULT_WAIT] = "wait",
    [FAULT_BUS_ERROR] = "bus-error",
    [FAULT_PARITY] = "parity",
    [FAULT_NO_ANSWER] = "no-answer",
    [FAULT_SLOW_BUS] = "slow-bus",
    [FAULT_SLOW_HALT] = "slow-halt",
    [FAULT_SLOW_REGISTER] = "slow-register",
    [FAULT_RESET] = "reset",
    [FAULT_EXTERNAL_HALT] = "external-halt",
    [FAULT_LOST_LINK] = "lost-link",
    [FAULT_NO_POWER] = "no-power",
    [FAULT_LOCKED] = "locked",
    [FAULT_NO_SECURE_DEBUG] = "no-secure-debug",
    [FAULT_MEMORY_SLEEPS] = "memory-sleeps",
    [FAULT_UNAVAILABLE] = "unavailable",
    [FAULT_POWER_DOWN] = "power-down",
    [FAULT_NO_HALT] = "no-halt",
    [FAULT_NO_SAMPLING] = "no-sampling",
    [FAULT_LAST_CORE_OFF] = "last-core-off",
    [FAULT_LAST_CORE_HELD] = "last-core-held",
    [FAULT_SWO_NOISE] = "swo-noise",
};

typedef struct {
    FaultKind kind;
    uint32_t amount;
    uint64_t transfers_left;
} Scheduled;

struct Injector {
    Board *board;
    GArray *schedule;

    SetPlugged *set_plugged;
    void *context;
    bool plugged;
    unsigned plug_source; /* tells the front ends of `plugged` */
};

static void tell_front_ends(Injector *injector)
{
    g_clear_handle_id(&injector->plug_source, g_source_remove);
    injector->set_plugged(injector->context, injector->plugged);
}

static gboolean on_plug_source(void *context)
{
    tell_front_ends(context);
    return G_SOURCE_REMOVE;
}

static void halt_externally(Board *board)
{
    board_catch_up(board);
    Core *core = board->cores->pdata[0];
    core->kind->request_halt(core);
    core->kind->advance(core, board->timeline.now);
}

static void set_core_fault(Board *board, bool *fault, bool in_force)
{
    board_catch_up(board);
    *fault = in_force;
    Core *core = board->cores->pdata[0];
    core->kind->advance(core, board->timeline.now);
}

static void strike(Injector *injector, FaultKind kind, uint32_t amount)
{
    Board *board = injector->board;
    Faults *faults = &board->faults;
    switch (kind) {
    case FAULT_WAIT:
        faults->waits = amount;
        break;
    case FAULT_BUS_ERROR:
        faults->bus_errors = amount;
        break;
    case FAULT_PARITY:
        faults->parity_errors = amount;
        break;
    case FAULT_NO_ANSWER:
        faults->unanswered = amount;
        break;
    case FAULT_SLOW_BUS:
        faults->bus_delay = amount * MICROSECOND;
        break;
    case FAULT_SLOW_HALT:
        faults->halt_delay = amount * MICROSECOND;
        break;
    case FAULT_SLOW_REGISTER:
        faults->register_delay = amount * MICROSECOND;
        break;
    case FAULT_RESET:
        if (amount)
            board_pulse_reset(board);
        break;
    case FAULT_EXTERNAL_HALT:
        if (amount)
            halt_externally(board);
        break;
    case FAULT_LOST_LINK:
        injector->plugged = !amount;
        if (!injector->plug_source)
            injector->plug_source =
                g_idle_add_full(G_PRIORITY_HIGH, on_plug_source, injector, NULL);
        break;
    case FAULT_NO_POWER:
        board_set_power(board, !amount);
        break;
    case FAULT_LOCKED:
        faults->locked = amount;
        break;
    case FAULT_NO_SECURE_DEBUG:
        faults->secure_debug_forbidden = amount;
        break;
    case FAULT_MEMORY_SLEEPS:
        faults->memory_sleeps = amount;
        break;
    case FAULT_UNAVAILABLE:
        board_catch_up(board);
        faults->unavailable_harts = amount;
        break;
    case FAULT_POWER_DOWN:
        set_core_fault(board, &faults->core_off, amount);
        break;
    case FAULT_NO_HALT:
        set_core_fault(board, &faults->halting_forbidden, amount);
        break;
    case FAULT_NO_SAMPLING:
        set_core_fault(board, &faults->sampling_forbidden, amount);
        break;
    case FAULT_LAST_CORE_OFF:
        board_switch_core_off(board, board->cores->pdata[board->cores->len - 1], amount);
        break;
    case FAULT_LAST_CORE_HELD:
        board_hold_core(board, board->cores->pdata[board->cores->len - 1], amount);
        break;
    case FAULT_SWO_NOISE:
        board_catch_up(board);
        swo_line_add_noise(board->swo, amount);
        break;
    case FAULT_KINDS:
        g_assert_not_reached();
    }
}

static void on_transfer(void *context)
{
    Injector *injector = context;
    for (unsigned i = 0; i < injector->schedule->len;) {
        Scheduled *fault = &g_array_index(injector->schedule, Scheduled, i);
        if (fault->transfers_left-- > 0) {
            i++;
            continue;
        }
        strike(injector, fault->kind, fault->amount);
        g_array_remove_index(injector->schedule, i);
    }
}

Injector *injector_new(Board *board, SetPlugged *set_plugged, void *context)
{
    Injector *injector = g_new(Injector, 1);
    *injector = (Injector){board, g_array_new(false, false, sizeof(Scheduled)), set_plugged,
                           context, .plugged = true};
    board->on_transfer = on_transfer;
    board->on_transfer_context = injector;
    return injector;
}

void injector_free(Injector *injector)
{
    injector->board->on_transfer = NULL;
    g_clear_handle_id(&injector->plug_source, g_source_remove);
    g_array_unref(injector->schedule);
    g_free(injector);
}

bool injector_add(Injector *injector, const char *name, uint32_t amount, uint64_t after,
                  GError **error)
{
    FaultKind kind = 0;
    while (kind < FAULT_KINDS && !g_str_equal(name, names[kind]))
        kind++;
    if (kind == FAULT_KINDS) {
        g_autofree char *known = g_strjoinv(", ", (char **)names);
        return fail(error, ERROR_INVALID, "unknown fault '%s'; there are: %s", name, known);
    }

    if (after > 0) {
        g_array_append_vals(injector->schedule, &(Scheduled){kind, amount, after}, 1);
        return true;
    }
    strike(injector, kind, amount);
    if (injector->plug_source)
        tell_front_ends(injector);
    return true;
}
