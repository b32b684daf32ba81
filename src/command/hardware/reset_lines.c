/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SRST and TRST: how they are wired, and moving them. */
#include "board/adapter.h"
#include "board/reset.h"
#include "command/hardware/groups.h"

#define MAX_RESET_MS 60000

#define LINES (WIRING_SRST | WIRING_TRST)
#define COUPLING (WIRING_SRST_PULLS_TRST | WIRING_TRST_PULLS_SRST)

/* In the order in which they are shown. */
static const struct {
    const char *word;
    unsigned mask, value;
    unsigned shown_with; /* the line without which it says nothing */
} wiring_words[] = {
    {"none", LINES, 0, 0},
    {"trst_only", LINES, WIRING_TRST, 0},
    {"srst_only", LINES, WIRING_SRST, 0},
    {"trst_and_srst", LINES, LINES, 0},
    {"separate", COUPLING, 0, 0},
    {"srst_pulls_trst", COUPLING, WIRING_SRST_PULLS_TRST, 0},
    {"trst_pulls_srst", COUPLING, WIRING_TRST_PULLS_SRST, 0},
    {"combined", COUPLING, COUPLING, 0},
    {"srst_gates_jtag", WIRING_SRST_NOGATE, 0, WIRING_SRST},
    {"srst_nogate", WIRING_SRST_NOGATE, WIRING_SRST_NOGATE, WIRING_SRST},
    {"trst_push_pull", WIRING_TRST_OPEN_DRAIN, 0, WIRING_TRST},
    {"trst_open_drain", WIRING_TRST_OPEN_DRAIN, WIRING_TRST_OPEN_DRAIN, WIRING_TRST},
    {"srst_open_drain", WIRING_SRST_PUSH_PULL, 0, WIRING_SRST},
    {"srst_push_pull", WIRING_SRST_PUSH_PULL, WIRING_SRST_PUSH_PULL, WIRING_SRST},
    {"connect_deassert_srst", WIRING_CONNECT_UNDER_SRST, 0, WIRING_SRST},
    {"connect_assert_srst", WIRING_CONNECT_UNDER_SRST, WIRING_CONNECT_UNDER_SRST, WIRING_SRST},
};

static bool parse_wiring(const Call *call, unsigned *wiring, GError **error)
{
    unsigned given = 0;
    for (unsigned i = 0; i < call->argc; i++) {
        size_t row = 0;
        while (row < G_N_ELEMENTS(wiring_words) &&
               !g_str_equal(wiring_words[row].word, call->argv[i]))
            row++;
        if (row == G_N_ELEMENTS(wiring_words))
            return fail(error, ERROR_INVALID, "unknown reset_config flag '%s'", call->argv[i]);
        if (given & wiring_words[row].mask)
            return fail(error, ERROR_INVALID, "reset_config flag '%s' goes against an earlier one",
                        call->argv[i]);
        given |= wiring_words[row].mask;
        *wiring = (*wiring & ~wiring_words[row].mask) | wiring_words[row].value;
    }
    return true;
}

static bool handle_reset_config(Call *call, GError **error)
{
    Board *board = call_board(call);
    unsigned wiring = board->wiring;
    if (!parse_wiring(call, &wiring, error))
        return false;
    board_set_wiring(board, wiring);

    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(wiring_words); i++) {
        if ((wiring & wiring_words[i].mask) == wiring_words[i].value &&
            board_wired(board, wiring_words[i].shown_with))
            g_string_append_printf(text, " %s", wiring_words[i].word);
    }
    call_print(call, "%s", text->str + 1);
    return true;
}

static bool handle_time(Call *call, GError **error)
{
    unsigned *time = &call_board(call)->reset_ms[call->command->variant];
    if (!arg_unsigned(call, 0, "the time in milliseconds", 0, MAX_RESET_MS, time, error))
        return false;
    call_print(call, "%s: %u", call->name, *time);
    return true;
}

/* Without a TRST line, TMS does its job. */
static bool move_lines(Board *board, bool srst, bool trst, GError **error)
{
    if (srst && !board_wired(board, WIRING_SRST))
        return fail(error, ERROR_STATE, "the board has no SRST; see 'reset_config'");
    if (trst && !board_uses_jtag(board))
        return fail(error, ERROR_STATE, "only JTAG has TRST");
    bool by_tms = trst && !board_wired(board, WIRING_TRST);
    if (by_tms)
        board->tap_state = TAP_IDLE;
    return board_set_reset_lines(board, srst, trst && !by_tms, error) &&
           (!by_tms || jtag_chain_reset(board->chain, error));
}

static void print_line(Call *call, const char *name, Wiring line, bool asserted)
{
    const char *level = asserted ? "asserted" : "deasserted";
    call_print(call, "%s %s", name, board_wired(call_board(call), line) ? level : "not present");
}

/* adapter assert|deassert LINE [assert|deassert LINE] */
static bool handle_assert(Call *call, GError **error)
{
    static const char *const lines[] = {"srst", "trst", NULL};
    static const char *const levels[] = {"deassert", "assert", NULL};
    Board *board = call_board(call);
    bool asserted[] = {board->adapter->srst, board->adapter->trst};
    if (call->argc == 0) {
        if (board_uses_jtag(board))
            print_line(call, "trst", WIRING_TRST, board->adapter->trst);
        print_line(call, "srst", WIRING_SRST, board->adapter->srst);
        return true;
    }
    if (call->argc == 2)
        return call_fail_usage(call, error);
    unsigned level = call->command->variant, line = 0;
    for (unsigned i = 0; i < call->argc; i += 2) {
        if ((i > 0 && !arg_choice(call, i - 1, "the action", levels, &level, error)) ||
            !arg_choice(call, i, "the line", lines, &line, error))
            return false;
        asserted[line] = level;
    }
    return move_lines(board, asserted[0], asserted[1], error);
}

static bool handle_jtag_reset(Call *call, GError **error)
{
    bool trst = false, srst = false;
    return arg_switch(call, 0, "TRST", &trst, error) && arg_switch(call, 1, "SRST", &srst, error) &&
           move_lines(call_board(call), srst, trst, error);
}

static const Command commands[] = {
    {"adapter assert", "[srst|trst [assert|deassert srst|trst]]", "Assert a reset line.", 0, 3,
     STAGE_EXEC, handle_assert, true},
    {"adapter deassert", "[srst|trst [assert|deassert srst|trst]]", "Release a reset line.", 0, 3,
     STAGE_EXEC, handle_assert, false},
    {"adapter srst delay", "[MILLISECONDS]", "Show or set the wait after SRST is released.", 0, 1,
     STAGE_ANY, handle_time, SRST_DELAY},
    {"adapter srst pulse_width", "[MILLISECONDS]", "Show or set how long SRST is asserted.", 0, 1,
     STAGE_ANY, handle_time, SRST_PULSE},
    {"jtag_ntrst_assert_width", "[MILLISECONDS]", "Show or set how long TRST is asserted.", 0, 1,
     STAGE_ANY, handle_time, TRST_PULSE},
    {"jtag_ntrst_delay", "[MILLISECONDS]", "Show or set the wait after TRST is released.", 0, 1,
     STAGE_ANY, handle_time, TRST_DELAY},
    {"jtag_reset", "TRST SRST", NULL, 2, 2, STAGE_EXEC, handle_jtag_reset, 0},
    {"reset_config", "[FLAG]...", "Show or set which reset lines the board has, and their wiring.",
     0, ANY_COUNT, STAGE_ANY, handle_reset_config, 0},
    {0},
};

static const CommandAlias aliases[] = {
    {"adapter_nsrst_delay", "adapter srst delay", true},
    {"adapter_nsrst_assert_width", "adapter srst pulse_width", true},
    {"jtag_nsrst_delay", "adapter srst delay", true},
    {"jtag_nsrst_assert_width", "adapter srst pulse_width", true},
    {0},
};

void reset_line_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    command_register_aliases(session, aliases);
}
