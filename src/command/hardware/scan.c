/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Raw JTAG scans, with which scripts set up routers and unlock chips. */
#include "board/scan.h"
#include "board/chain.h"
#include "command/hardware/groups.h"

#define MAX_SCAN_BITS (1u << 20)
#define MAX_IDLE_CYCLES (1u << 24)

static bool parse_stable_state(const char *name, TapState *state, GError **error)
{
    return tap_state_parse(name, state, error) &&
           (tap_state_is_stable(*state) ||
            fail(error, ERROR_INVALID, "the chain cannot rest in %s", name));
}

/* Splits `-endstate STATE` off the arguments, and leaves the number of the others in *count. */
static bool parse_end_state(const Call *call, unsigned *count, TapState *end, GError **error)
{
    *count = call->argc;
    *end = TAP_IDLE;
    if (!g_str_equal(call->argv[*count - 2], "-endstate"))
        return true;
    *count -= 2;
    return parse_stable_state(call->argv[*count + 1], end, error);
}

static JtagTap *find_enabled_tap(const Board *board, const char *name, GError **error)
{
    JtagTap *tap = board_find_tap(board, name, error);
    if (tap && !tap->enabled) {
        error_set(error, ERROR_STATE, "TAP %s is disabled", name);
        return NULL;
    }
    return tap;
}

/* Hexadecimal values may be of any length. */
static bool append_field(Clocks *bits, const char *value, unsigned length, GError **error)
{
    size_t position = clocks_repeat(bits, CLOCK_CAPTURE, length);
    g_autofree char *digits = NULL;
    uint64_t number;
    if (g_regex_match_simple("^0x[[:xdigit:]]+$", value, G_REGEX_CASELESS, 0))
        digits = g_strreverse(g_strdup(value + 2));
    else if (parse_unsigned(value, "a field's value", 0, UINT64_MAX, &number, error))
        digits = g_strreverse(g_strdup_printf("%" PRIx64, number));
    else
        return false;

    for (size_t bit = 0; bit < length && digits[bit / 4]; bit++) {
        if (g_ascii_xdigit_value(digits[bit / 4]) >> bit % 4 & 1)
            bits->cycles->data[position + bit] |= CLOCK_OUT;
    }
    return true;
}

static bool handle_irscan(Call *call, GError **error)
{
    Board *board = call_board(call);
    unsigned count;
    TapState end;
    if (!parse_end_state(call, &count, &end, error))
        return false;
    if (count == 0 || count % 2)
        return call_fail_usage(call, error);
    g_autoptr(GHashTable) instructions = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < count; i += 2) {
        JtagTap *tap = find_enabled_tap(board, call->argv[i], error);
        if (!tap)
            return false;
        g_hash_table_insert(instructions, tap, (void *)call->argv[i + 1]);
    }

    g_autoptr(Clocks) bits = clocks_new();
    for (unsigned i = 0; i < board->chain->taps->len; i++) {
        const JtagTap *tap = board->chain->taps->pdata[i];
        const char *instruction = g_hash_table_lookup(instructions, tap);
        if (!instruction && tap->enabled) /* BYPASS */
            clocks_send(bits, CLOCK_CAPTURE, tap->ir_bypass ?: UINT64_MAX, tap->ir_length);
        if (instruction && !append_field(bits, instruction, tap->ir_length, error))
            return false;
    }
    g_autoptr(Clocks) clocks = clocks_new();
    TapState state = board->tap_state;
    jtag_raw_scan(clocks, &state, TAP_IR_SHIFT, bits, end);
    return board_run_scan(board, clocks, state, error);
}

/* Whole bytes in hexadecimal, the highest first. */
static Jim_Obj *captured_field(Jim_Interp *interp, const Clocks *clocks, size_t position,
                               unsigned length)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned byte = (length + 7) / 8; byte-- > 0;) {
        unsigned value = clocks_captured(clocks, position + byte * 8, MIN(length - byte * 8, 8));
        g_string_append_printf(text, "%02x", value);
    }
    return Jim_NewStringObj(interp, text->str, text->len);
}

static bool append_fields(const Call *call, unsigned count, Clocks *bits, GArray *lengths,
                          GError **error)
{
    for (unsigned i = 1; i < count; i += 2) {
        unsigned length = 0;
        if (!arg_unsigned(call, i, "a field's length", 1, MAX_SCAN_BITS, &length, error) ||
            !append_field(bits, call->argv[i + 1], length, error))
            return false;
        if (bits->cycles->len > MAX_SCAN_BITS)
            return fail(error, ERROR_INVALID, "a scan may have at most %u bits", MAX_SCAN_BITS);
        g_array_append_val(lengths, length);
    }
    return true;
}

static bool handle_drscan(Call *call, GError **error)
{
    Board *board = call_board(call);
    unsigned count;
    TapState end;
    if (!parse_end_state(call, &count, &end, error))
        return false;
    if (count < 3 || count % 2 == 0)
        return call_fail_usage(call, error);
    const JtagTap *scanned = find_enabled_tap(board, call->argv[0], error);
    if (!scanned)
        return false;

    g_autoptr(Clocks) bits = clocks_new();
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(unsigned));
    size_t position = 0;
    for (unsigned i = 0; i < board->chain->taps->len; i++) {
        const JtagTap *tap = board->chain->taps->pdata[i];
        if (tap != scanned) {
            clocks_repeat(bits, CLOCK_CAPTURE, tap->enabled ? 1 : 0);
            continue;
        }
        position = bits->cycles->len;
        if (!append_fields(call, count, bits, lengths, error))
            return false;
    }
    g_autoptr(Clocks) clocks = clocks_new();
    TapState state = board->tap_state;
    position += jtag_raw_scan(clocks, &state, TAP_DR_SHIFT, bits, end);
    if (!board_run_scan(board, clocks, state, error))
        return false;

    Jim_Obj *fields = Jim_NewListObj(call->interp, NULL, 0);
    for (unsigned i = 0; i < lengths->len; i++) {
        unsigned length = g_array_index(lengths, unsigned, i);
        Jim_ListAppendElement(call->interp, fields,
                              captured_field(call->interp, clocks, position, length));
        position += length;
    }
    return call_return_object(call, fields);
}

static bool handle_runtest(Call *call, GError **error)
{
    unsigned cycles = 0;
    return arg_unsigned(call, 0, "the number of cycles", 0, MAX_IDLE_CYCLES, &cycles, error) &&
           board_idle_chain(call_board(call), cycles, error);
}

static bool handle_pathmove(Call *call, GError **error)
{
    Board *board = call_board(call);
    g_autoptr(Clocks) clocks = clocks_new();
    TapState state = board->tap_state;
    TapState next;
    if (!parse_stable_state(call->argv[call->argc - 1], &next, error) ||
        !parse_stable_state(call->argv[0], &next, error))
        return false;
    jtag_raw_move(clocks, &state, next);
    for (unsigned i = 1; i < call->argc; i++) {
        if (!tap_state_parse(call->argv[i], &next, error) ||
            !jtag_raw_step(clocks, &state, next, error))
            return false;
    }
    return clocks->cycles->len == 0 || board_run_scan(board, clocks, state, error);
}

static const Command commands[] = {
    {"drscan", "TAP BITS VALUE [BITS VALUE]... [-endstate STATE]",
     "Shift fields through a TAP's data register, and return what came out.", 3, ANY_COUNT,
     STAGE_EXEC, handle_drscan, 0},
    {"irscan", "TAP INSTRUCTION [TAP INSTRUCTION]... [-endstate STATE]",
     "Load instructions, and BYPASS into the other TAPs.", 2, ANY_COUNT, STAGE_EXEC, handle_irscan,
     0},
    {"pathmove", "STATE...", "Go to the first state, then through the others, a cycle each.", 1,
     ANY_COUNT, STAGE_EXEC, handle_pathmove, 0},
    {"runtest", "CYCLES", "Clock the chain in Run-Test/Idle.", 1, 1, STAGE_EXEC, handle_runtest, 0},
    {0},
};

static const CommandAlias aliases[] = {
    {"jtag drscan", "drscan", false},
    {"jtag pathmove", "pathmove", false},
    {0},
};

void scan_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    command_register_aliases(session, aliases);
}
