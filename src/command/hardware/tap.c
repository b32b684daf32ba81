/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declaring the TAPs of a chain. */
#include "board/adapter.h"
#include "board/chain.h"
#include "command/hardware/groups.h"
#include "command/hardware/handlers.h"

#define MAX_IR_LENGTH 64

typedef enum {
    TAP_OPTION_IR_LENGTH,
    TAP_OPTION_IR_CAPTURE,
    TAP_OPTION_IR_MASK,
    TAP_OPTION_IR_BYPASS,
    TAP_OPTION_EXPECTED_ID,
} TapNumber;

static bool set_number(void *object, const OptionValue *value, GError **error)
{
    JtagTap *tap = object;
    bool is_length = value->option->variant == TAP_OPTION_IR_LENGTH;
    uint64_t wide;
    if (!parse_unsigned(value->text, value->option->name, is_length,
                        is_length ? MAX_IR_LENGTH : UINT64_MAX, &wide, error))
        return false;
    uint32_t number = wide;
    switch ((TapNumber)value->option->variant) {
    case TAP_OPTION_IR_LENGTH:
        tap->ir_length = number;
        break;
    case TAP_OPTION_IR_CAPTURE:
        tap->ir_capture = number;
        break;
    case TAP_OPTION_IR_MASK:
        tap->ir_mask = number;
        break;
    case TAP_OPTION_IR_BYPASS:
        tap->ir_bypass = wide;
        break;
    case TAP_OPTION_EXPECTED_ID:
        g_array_append_val(tap->expected_ids, number);
        break;
    }
    return true;
}

static bool set_enabled(void *tap, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    ((JtagTap *)tap)->enabled = value->option->variant;
    return true;
}

static bool set_ignore_version(void *tap, G_GNUC_UNUSED const OptionValue *value,
                               G_GNUC_UNUSED GError **error)
{
    ((JtagTap *)tap)->ignore_version = true;
    return true;
}

/* An ID is only ever warned about, so a TAP that has none needs no excuse. */
static bool set_ignore_bypass(G_GNUC_UNUSED void *tap, G_GNUC_UNUSED const OptionValue *value,
                              G_GNUC_UNUSED GError **error)
{
    return true;
}

static const Option tap_options[] = {
    {"-irlen", "BITS", set_number, NULL, NULL, TAP_OPTION_IR_LENGTH},
    {"-ircapture", "VALUE", set_number, NULL, NULL, TAP_OPTION_IR_CAPTURE},
    {"-irmask", "MASK", set_number, NULL, NULL, TAP_OPTION_IR_MASK},
    {"-ir-bypass", "INSTRUCTION", set_number, NULL, NULL, TAP_OPTION_IR_BYPASS},
    {"-expected-id", "ID", set_number, NULL, NULL, TAP_OPTION_EXPECTED_ID},
    {"-enable", NULL, set_enabled, NULL, NULL, true},
    {"-disable", NULL, set_enabled, NULL, NULL, false},
    {"-ignore-version", NULL, set_ignore_version, NULL, NULL, 0},
    {"-ignore-bypass", NULL, set_ignore_bypass, NULL, NULL, 0},
    {0},
};

static bool handle_newtap(Call *call, GError **error)
{
    Board *board = call_board(call);
    board_transport(board, g_str_has_prefix(call->name, "jtag") ? "jtag" : "swd");
    g_autofree char *name = g_strconcat(call->argv[0], ".", call->argv[1], NULL);
    if (board_find_tap(board, name, NULL))
        return fail(error, ERROR_INVALID, "there is already a TAP '%s'", name);

    JtagTap *tap = jtag_chain_add(board->chain, name);
    if (!call_set_options(call, 2, tap_options, tap, error)) {
        g_ptr_array_remove(board->chain->taps, tap);
        return false;
    }
    tap->enabled |= !board_uses_jtag(board); /* SWD has no routers */
    if (!tap->enabled)
        g_ptr_array_add(board->routed_taps, tap);
    return true;
}

static bool set_event(void *handlers, const OptionValue *value, GError **error)
{
    return handlers_set(handlers, value->objects, error);
}

static bool handle_configure(Call *call, GError **error)
{
    static const Option options[] = {{"-event", "NAME SCRIPT", set_event, NULL, NULL, 0}, {0}};
    const JtagTap *tap = board_find_tap(call_board(call), call->argv[0], error);
    return tap && call_set_options(call, 1, options, tap_handlers(call_board(call), tap), error);
}

static bool handle_cget(Call *call, GError **error)
{
    const JtagTap *tap = board_find_tap(call_board(call), call->argv[0], error);
    if (!tap)
        return false;
    if (handlers_asked_for(call, 1))
        return handlers_query(tap_handlers(call_board(call), tap), call, error);
    if (call->argc != 2 || !g_str_equal(call->argv[1], "-idcode"))
        return call_fail_usage(call, error);
    return call_return(call, "%u", tap->idcode);
}

static bool handle_names(Call *call, G_GNUC_UNUSED GError **error)
{
    return call_return_names(call, call_board(call)->chain->taps, offsetof(JtagTap, name));
}

static bool handle_is_enabled(Call *call, GError **error)
{
    const JtagTap *tap = board_find_tap(call_board(call), call->argv[0], error);
    return tap && call_return(call, "%d", tap->enabled);
}

static bool handle_route(Call *call, GError **error)
{
    JtagTap *tap = board_find_tap(call_board(call), call->argv[0], error);
    return tap && board_route_tap(call_board(call), tap, call->command->variant, error) &&
           call_return(call, "%d", tap->enabled);
}

static void print_tap(Call *call, unsigned index, const JtagTap *tap)
{
    for (unsigned i = 0; i == 0 || i < tap->expected_ids->len; i++) {
        uint32_t id = tap->expected_ids->len ? g_array_index(tap->expected_ids, uint32_t, i) : 0;
        g_autofree char *expected = g_strdup_printf("0x%08x", id);
        if (tap->ignore_version)
            expected[2] = '*';
        if (i > 0)
            call_print(call, "%43s%s", "", expected);
        else
            call_print(call, "%2u %-18s     %c     0x%08x %s %5u 0x%02x  0x%02x", index, tap->name,
                       tap->enabled ? 'Y' : 'n', tap->idcode, expected, tap->ir_length,
                       tap->ir_capture, tap->ir_mask);
    }
}

static bool handle_scan_chain(Call *call, G_GNUC_UNUSED GError **error)
{
    const GPtrArray *taps = call_board(call)->chain->taps;
    call_print(call, "   TapName             Enabled  IdCode     Expected   IrLen IrCap IrMask");
    call_print(call, "-- ------------------- -------- ---------- ---------- ----- ----- ------");
    for (unsigned i = 0; i < taps->len; i++)
        print_tap(call, i, taps->pdata[i]);
    return true;
}

static bool handle_arp_init(Call *call, GError **error)
{
    return board_start_chain(call_board(call), error);
}

static const Command commands[] = {
    {"jtag arp_init", "", "Reset the chain by TMS and check it.", 0, 0, STAGE_EXEC, handle_arp_init,
     0},
    {"jtag cget", "TAP -idcode|-event NAME", "Return a TAP's ID, or one of its handlers.", 2, 3,
     STAGE_ANY, handle_cget, 0},
    {"jtag configure", "TAP -event NAME SCRIPT", "Attach a handler to a TAP.", 4, ANY_COUNT,
     STAGE_ANY, handle_configure, 0},
    {"jtag names", "", "Return the names of the TAPs.", 0, 0, STAGE_ANY, handle_names, 0},
    {"jtag newtap", "CHIP TAP [OPTION]...", "Declare a TAP, the nearest to TDO first.", 2,
     ANY_COUNT, STAGE_CONFIG, handle_newtap, 0},
    {"jtag tapdisable", "TAP", "Take a TAP out of the chain, by its tap-disable handler.", 1, 1,
     STAGE_EXEC, handle_route, false},
    {"jtag tapenable", "TAP", "Bring a TAP into the chain, by its tap-enable handler.", 1, 1,
     STAGE_EXEC, handle_route, true},
    {"jtag tapisenabled", "TAP", "Return whether a TAP is in the chain.", 1, 1, STAGE_ANY,
     handle_is_enabled, 0},
    {"scan_chain", "", "List the TAPs.", 0, 0, STAGE_ANY, handle_scan_chain, 0},
    {"swd newdap", "CHIP TAP [OPTION]...", "Declare an SWD port.", 2, ANY_COUNT, STAGE_CONFIG,
     handle_newtap, 0},
    {0},
};

static const CommandAlias aliases[] = {{"hla newtap", "swd newdap", false}, {0}};

void tap_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    command_register_aliases(session, aliases);
}
