/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declaring targets, and choosing among them. */
#include "board/chain.h"
#include "command/hardware/component.h"
#include "command/hardware/groups.h"
#include "command/hardware/handlers.h"
#include "target/cortex_a/driver.h"

/* OpenOCD's names, and gdb_remote. Those without a driver here load, and are skipped. */
/* clang-format off */
static const char *const type_names[] = {
    "aarch64", "arcv2", "arm11", "arm720t", "arm7tdmi", "arm920t", "arm926ejs", "arm946e",
    "arm966e", "arm9tdmi", "armv8r", "avr", "avr32_ap7k", "cortex_a", "cortex_m", "cortex_r4",
    "dragonite", "dsp563xx", "dsp5680xx", "esirisc", "esp32", "esp32s2", "esp32s3", "fa526",
    "feroceon", "gdb_remote", "hla_target", "ls1_sap", "mem_ap", "mips_m4k", "mips_mips64", "or1k",
    "quark_d20xx", "quark_x10xx", "riscv", "stm8", "testee", "xscale", "xtensa", NULL,
};
/* clang-format on */

static const char *const endian_names[] = {[ENDIAN_LITTLE] = "little", [ENDIAN_BIG] = "big", NULL};

/* Options. Each leaves its value in BoardTarget.options, for cget. */

typedef enum {
    NUMBER_RECORDED,
    NUMBER_AP,
    NUMBER_DEBUG_BASE,
    NUMBER_CORE_ID,
    NUMBER_WORK_AREA,
    NUMBER_WORK_AREA_SIZE,
} TargetNumber;

static bool remember(BoardTarget *target, const Option *option, const char *text)
{
    g_hash_table_insert(target->options, g_strdup(option->name), g_strdup(text));
    return true;
}

static char *get_text(const void *target, const Option *option)
{
    return g_strdup(g_hash_table_lookup(((const BoardTarget *)target)->options, option->name));
}

static char *get_number(const void *target, const Option *option)
{
    return get_text(target, option) ?: g_strdup("0");
}

static bool check_not_attached(const BoardTarget *target, const Option *option, GError **error)
{
    return !target->board->initialized ||
           fail(error, ERROR_STATE, "%s must be set before 'init'", option->name);
}

static bool set_text(void *target, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    return remember(target, value->option, value->text);
}

static bool set_number(void *object, const OptionValue *value, GError **error)
{
    BoardTarget *target = object;
    uint64_t number;
    if (!parse_unsigned(value->text, value->option->name, 0, UINT64_MAX, &number, error))
        return false;
    Target *core = target->target;
    switch (core ? (TargetNumber)value->option->variant : NUMBER_RECORDED) {
    case NUMBER_AP:
        core->has_ap = true;
        core->ap = number;
        break;
    case NUMBER_DEBUG_BASE:
        core->has_debug_base = true;
        core->debug_base = number;
        break;
    case NUMBER_CORE_ID:
        core->core_id = number;
        break;
    case NUMBER_WORK_AREA:
        target->work_area.base = number;
        break;
    case NUMBER_WORK_AREA_SIZE:
        target->work_area.size = number;
        break;
    case NUMBER_RECORDED:
        break;
    }
    g_autofree char *decimal = g_strdup_printf("%" PRIu64, number);
    return remember(target, value->option, decimal);
}

static bool set_endian(void *object, const OptionValue *value, GError **error)
{
    static const char *const spellings[] = {"little", "big", "le", "be", NULL};
    BoardTarget *target = object;
    unsigned choice;
    if (!parse_choice(value->text, "-endian", spellings, &choice, error))
        return false;
    target->endian = choice % 2 ? ENDIAN_BIG : ENDIAN_LITTLE;
    if (target->target) {
        target->target->endian = target->endian;
        target->target->endian_given = true;
    }
    return true;
}

static const char *endian_of(const BoardTarget *target)
{
    return endian_names[target->target ? target->target->endian : target->endian];
}

static char *get_endian(const void *target, G_GNUC_UNUSED const Option *option)
{
    return g_strdup(endian_of(target));
}

static char *get_type(const void *target, G_GNUC_UNUSED const Option *option)
{
    return g_strdup(((const BoardTarget *)target)->type_name);
}

static bool refuse_type(G_GNUC_UNUSED void *target, G_GNUC_UNUSED const OptionValue *value,
                        GError **error)
{
    return fail(error, ERROR_INVALID, "a target's type cannot be changed");
}

static bool set_dap(void *object, const OptionValue *value, GError **error)
{
    BoardTarget *target = object;
    Dap *dap = board_find_dap(target->board, value->text, error);
    if (!dap || !check_not_attached(target, value->option, error))
        return false;
    board_place_target(target, dap, dap->tap);
    return true;
}

static char *get_dap(const void *object, G_GNUC_UNUSED const Option *option)
{
    const BoardTarget *target = object;
    return g_strdup(target->dap ? target->dap->name : "");
}

static bool set_tap(void *object, const OptionValue *value, GError **error)
{
    BoardTarget *target = object;
    JtagTap *tap = board_find_tap(target->board, value->text, error);
    if (!tap || !check_not_attached(target, value->option, error))
        return false;
    if (target->dap)
        return fail(error, ERROR_INVALID, "give -dap or -chain-position, not both");
    board_place_target(target, NULL, tap);
    return true;
}

static char *get_tap(const void *target, G_GNUC_UNUSED const Option *option)
{
    return g_strdup(((const BoardTarget *)target)->tap->name);
}

static bool set_cti(void *object, const OptionValue *value, GError **error)
{
    BoardTarget *target = object;
    const Component *cti = component_find(target->board, COMPONENT_CTI, value->text, error);
    CortexASettings *settings = target->target ? cortex_a_settings(target->target) : NULL;
    if (cti && settings) {
        settings->cti_base = cti->base;
        settings->cti_ap = cti->ap;
    }
    return cti && remember(target, value->option, value->text);
}

static bool set_deferred(void *target, G_GNUC_UNUSED const OptionValue *value,
                         G_GNUC_UNUSED GError **error)
{
    ((BoardTarget *)target)->deferred = true;
    return true;
}

static bool set_event(void *target, const OptionValue *value, GError **error)
{
    return handlers_set(target_handlers(target), value->objects, error);
}

static bool set_gdb_port(void *object, const OptionValue *value, GError **error)
{
    BoardTarget *target = object;
    return check_not_attached(target, value->option, error) &&
           adapter_set_text(&target->gdb_port, value->text);
}

static char *get_gdb_port(const void *target, G_GNUC_UNUSED const Option *option)
{
    return g_strdup(((const BoardTarget *)target)->gdb_port ?: "undefined");
}

static bool set_gdb_connections(void *target, const OptionValue *value, GError **error)
{
    int64_t most;
    if (!g_ascii_string_to_signed(value->text, 10, INT_MIN, INT_MAX, &most, error))
        return fail_within(error, "%s: ", value->option->name);
    ((BoardTarget *)target)->gdb_max_connections = MAX(most, -1);
    return true;
}

static char *get_gdb_connections(const void *target, G_GNUC_UNUSED const Option *option)
{
    return g_strdup_printf("%d", ((const BoardTarget *)target)->gdb_max_connections);
}

static const Option options[] = {
    {"-ap-num", "AP", set_number, get_text, NULL, NUMBER_AP},
    {"-chain-position", "TAP", set_tap, get_tap, NULL, 0},
    {"-coreid", "NUMBER", set_number, get_number, NULL, NUMBER_CORE_ID},
    {"-cti", "NAME", set_cti, get_text, NULL, 0},
    {"-dap", "NAME", set_dap, get_dap, NULL, 0},
    {"-dbgbase", "ADDRESS", set_number, get_number, NULL, NUMBER_DEBUG_BASE},
    {"-defer-examine", NULL, set_deferred, NULL, NULL, 0},
    {"-endian", "little|big", set_endian, get_endian, NULL, 0},
    {"-event", "NAME SCRIPT", set_event, NULL, NULL, 0},
    {"-gdb-max-connections", "COUNT", set_gdb_connections, get_gdb_connections, NULL, 0},
    {"-gdb-port", "PORT", set_gdb_port, get_gdb_port, NULL, 0},
    {"-rtos", "NAME", set_text, get_text, NULL, 0},
    {"-type", "TYPE", refuse_type, get_type, NULL, 0},
    {"-work-area-backup", "0|1", set_text, get_number, NULL, 0},
    {"-work-area-phys", "ADDRESS", set_number, get_number, NULL, NUMBER_WORK_AREA},
    {"-work-area-size", "BYTES", set_number, get_number, NULL, NUMBER_WORK_AREA_SIZE},
    {"-work-area-virt", "ADDRESS", set_number, get_number, NULL, NUMBER_RECORDED},
    {0},
};

/* Commands. */

/* Before there was `dap create`, an Arm core named its TAP and the port was implied. */
static void imply_dap(BoardTarget *target)
{
    static const char *const arm_types[] = {"cortex_m", "hla_target", "cortex_a", "cortex_r4",
                                            "aarch64",  "armv8r",     "mem_ap",   NULL};
    Board *board = target->board;
    if (target->dap || !g_strv_contains(arm_types, target->type_name))
        return;
    g_autofree char *name = g_strconcat(target->tap->name, ".dap", NULL);
    Dap *dap =
        board_find_dap(board, name, NULL) ?: board_add_dap(board, dap_new(name, target->tap));
    board_place_target(target, dap, target->tap);
}

static bool configure_new(const Call *call, BoardTarget *target, GError **error)
{
    if (!call_set_options(call, 2, options, target, error))
        return false;
    if (!target->tap &&
        g_str_equal(target->type_name, "gdb_remote")) /* it only leads to the adapter */
        board_place_target(target, NULL, jtag_chain_add(target->board->chain, target->name));
    return target->tap || fail(error, ERROR_INVALID, "a target needs -dap or -chain-position");
}

static bool handle_create(Call *call, GError **error)
{
    Board *board = call_board(call);
    const char *type_name = call->argv[1];
    if (!board_check_new_name(board, call->argv[0], error))
        return false;
    if (!g_strv_contains(type_names, type_name))
        return fail(error, ERROR_INVALID, "unknown target type '%s'; see 'target types'",
                    type_name);

    /* They are one driver here, but scripts may look at the name. */
    bool is_cortex_m = g_str_equal(type_name, "cortex_m") || g_str_equal(type_name, "hla_target");
    const TargetType *type = target_type_find(is_cortex_m ? "cortex_m" : type_name);
    if (is_cortex_m && board->transport && g_str_has_prefix(board->transport, "hla"))
        type_name = "hla_target";

    BoardTarget *target = board_target_new(board, call->argv[0], type_name, type);
    if (g_str_equal(type_name, "mem_ap")) /* it must not take the port of the core after it */
        target->gdb_port = g_strdup("disabled");
    if (type == &riscv_type)
        riscv_use_settings(target->target, &board->riscv);
    if (!configure_new(call, target, error)) {
        g_hash_table_remove(binding_of(board)->handlers, target);
        board_target_free(target);
        return false;
    }
    imply_dap(target);
    board_add_target(board, target);
    return true;
}

static bool handle_names(Call *call, G_GNUC_UNUSED GError **error)
{
    return call_return_names(call, call_board(call)->targets, offsetof(BoardTarget, name));
}

static bool handle_types(Call *call, G_GNUC_UNUSED GError **error)
{
    g_autofree char *list = g_strjoinv(" ", (char **)type_names);
    return call_return(call, "%s", list);
}

static bool handle_current(Call *call, G_GNUC_UNUSED GError **error)
{
    const BoardTarget *target = call_board(call)->current;
    return call_return(call, "%s", target ? target->name : "");
}

static bool handle_smp(Call *call, GError **error)
{
    Board *board = call_board(call);
    /* Some files give all the names in one word. */
    g_autofree char *joined = g_strjoinv(" ", (char **)call->argv);
    g_auto(GStrv) names = g_regex_split_simple("\\s+", g_strstrip(joined), 0, 0);
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        BoardTarget *target = board_find_target(board, *name, error);
        if (!target)
            return false;
        g_ptr_array_add(group, target);
    }
    board_group_targets(group);
    return true;
}

static const char *state_of(const BoardTarget *target)
{
    return target_state_name(target->target ? target->target->state : TARGET_UNKNOWN);
}

static bool handle_targets(Call *call, GError **error)
{
    Board *board = call_board(call);
    if (call->argc == 1) {
        BoardTarget *target = board_find_target(board, call->argv[0], error);
        if (target)
            board->current = target;
        return target != NULL;
    }
    call_print(call, "    TargetName         Type       Endian TapName            State       ");
    call_print(call, "--  ------------------ ---------- ------ ------------------ ------------");
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        call_print(call, "%2u%c %-18s %-10s %-6s %-18s %s", i, target == board->current ? '*' : ' ',
                   target->name, target->type_name, endian_of(target), target->tap->name,
                   target->tap->enabled ? state_of(target) : "tap-disabled");
    }
    return true;
}

static const Command commands[] = {
    {"target create", "NAME TYPE [OPTION]...", "Declare a core. NAME becomes a command.", 2,
     ANY_COUNT, STAGE_CONFIG, handle_create, 0},
    {"target current", "", "Return the name of the current target.", 0, 0, STAGE_ANY,
     handle_current, 0},
    {"target names", "", "Return the names of the targets.", 0, 0, STAGE_ANY, handle_names, 0},
    {"target smp", "TARGET...", "Make these cores halt and resume together.", 0, ANY_COUNT,
     STAGE_ANY, handle_smp, 0},
    {"target types", "", "Return the types that config files may name.", 0, 0, STAGE_ANY,
     handle_types, 0},
    {"targets", "[TARGET]", "List the targets, or choose the current one.", 0, 1, STAGE_ANY,
     handle_targets, 0},
    {0},
};

static bool handle_configure(Call *call, GError **error)
{
    return call_set_options(call, 0, options, board_call_target(call, NULL), error);
}

static bool handle_cget(Call *call, GError **error)
{
    const BoardTarget *target = board_call_target(call, NULL);
    if (handlers_asked_for(call, 0))
        return handlers_query(target_handlers(target), call, error);
    return call->argc == 1 ? call_get_option(call, 0, options, target, error)
                           : call_fail_usage(call, error);
}

static bool handle_curstate(Call *call, G_GNUC_UNUSED GError **error)
{
    return call_return(call, "%s", state_of(board_call_target(call, NULL)));
}

static bool handle_eventlist(Call *call, G_GNUC_UNUSED GError **error)
{
    const BoardTarget *target = board_call_target(call, NULL);
    unsigned index = 0;
    g_ptr_array_find(target->board->targets, target, &index);
    call_print(call, "Event actions for target (%u) %s\n", index, target->name);
    handlers_list(target_handlers(target), call);
    return true;
}

static bool handle_invoke_event(Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, NULL);
    if (!handlers_check_name(target_handlers(target), call->argv[0], error))
        return false;
    board_fire(target, call->argv[0]);
    return true;
}

static const Command object_commands[] = {
    {"cget", "OPTION|-event NAME", "Return a setting or a handler.", 1, 2, STAGE_ANY, handle_cget,
     0},
    {"configure", "OPTION...", "Change settings, or attach handlers.", 1, ANY_COUNT, STAGE_ANY,
     handle_configure, 0},
    {"curstate", "", "Return the state, as last seen.", 0, 0, STAGE_ANY, handle_curstate, 0},
    {"eventlist", "", "List the handlers.", 0, 0, STAGE_ANY, handle_eventlist, 0},
    {"invoke-event", "NAME", "Fire an event.", 1, 1, STAGE_ANY, handle_invoke_event, 0},
    {0},
};

void target_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    board_add_object_commands(session_board(session), object_commands, NULL);
}
