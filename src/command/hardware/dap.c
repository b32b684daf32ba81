/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declaring debug ports, and reaching their registers. */
#include "board/attach.h"
#include "board/chain.h"
#include "board/scan.h"
#include "command/hardware/groups.h"
#include "command/hardware/unimplemented.h"

#define INSTANCE_SHIFT 28
#define DP_ID_MASK ((1u << INSTANCE_SHIFT) - 1)
#define LAST_INSTANCE 15
#define LAST_REGISTER 0xFC
#define LAST_ADIV6_AP_REGISTER 0xFFC
#define MAX_IDLE_CYCLES 255
#define CSW_SIZE_AND_INCREMENT 0x37u

/* What scripts set on a DAP beyond the port's own settings. */
typedef struct {
    Dap *dap;
    uint64_t selected_ap;
} DapObject;

/* The commands of one DAP. `dap SUBCOMMAND` is for that of the current target. */

static DapObject *call_dap(const Call *call, GError **error)
{
    Board *board = call_board(call);
    if (!board_prepare_chain(board, error))
        return NULL;
    if (call->data)
        return call->data;
    if (board->current && board->current->dap)
        return g_hash_table_lookup(binding_of(board)->daps, board->current->dap);
    error_set(error, ERROR_STATE, "the current target has no DAP");
    return NULL;
}

static bool arg_ap(const Call *call, const DapObject *dap, uint64_t *ap, GError **error)
{
    *ap = dap->selected_ap;
    return call->argc == 0 ||
           parse_unsigned(call->argv[0], "the access port", 0, UINT64_MAX, ap, error);
}

static bool handle_apsel(Call *call, GError **error)
{
    DapObject *dap = call_dap(call, error);
    if (dap && call->argc == 0)
        call_print(call, "0x%" PRIx64, dap->selected_ap);
    return dap && arg_ap(call, dap, &dap->selected_ap, error);
}

static bool handle_apcsw(Call *call, GError **error)
{
    const DapObject *dap = call_dap(call, error);
    if (!dap)
        return false;
    MemAp *ap = mem_ap_get(dap->dap, dap->selected_ap);
    if (call->argc == 0) {
        call_print(call, "AP#0x%" PRIx64 " selected, csw 0x%08x", dap->selected_ap, mem_ap_csw(ap));
        return true;
    }
    unsigned value = MEM_AP_DEFAULT_CSW, mask = UINT32_MAX;
    if (!g_str_equal(call->argv[0], "default") &&
        !arg_unsigned(call, 0, "CSW", 0, UINT32_MAX, &value, error))
        return false;
    if (!arg_unsigned(call, 1, "the mask", 0, UINT32_MAX, &mask, error))
        return false;
    if (value & mask & CSW_SIZE_AND_INCREMENT)
        return fail(error, ERROR_INVALID, "CSW must not have size or increment bits");
    mem_ap_set_csw(ap, (mem_ap_csw(ap) & ~mask) | (value & mask));
    return true;
}

static bool handle_memaccess(Call *call, GError **error)
{
    const DapObject *dap = call_dap(call, error);
    if (!dap ||
        !arg_unsigned(call, 0, "the cycles", 0, MAX_IDLE_CYCLES, &dap->dap->idle_cycles, error))
        return false;
    call_print(call, "memory bus access delay set to %u tck", dap->dap->idle_cycles);
    return true;
}

static bool handle_ap_identity(Call *call, GError **error)
{
    const DapObject *dap = call_dap(call, error);
    uint64_t ap;
    uint32_t value;
    if (!dap || !arg_ap(call, dap, &ap, error) ||
        !dap_read_ap(dap->dap, ap, call->command->variant, &value, error))
        return false;
    call_print(call, "0x%08x", value);
    return true;
}

/* The variant is where the register is among the arguments: after the AP, or first. */
static bool handle_register(Call *call, GError **error)
{
    unsigned at = call->command->variant;
    const DapObject *dap = call_dap(call, error);
    uint64_t ap = 0;
    unsigned reg = 0, value = 0;
    unsigned last = dap && at && dap->dap->adiv6 ? LAST_ADIV6_AP_REGISTER : LAST_REGISTER;
    if (!dap || (at && !arg_ap(call, dap, &ap, error)) ||
        !arg_unsigned(call, at, "the register", 0, last, &reg, error) ||
        !arg_unsigned(call, at + 1, "the value", 0, UINT32_MAX, &value, error))
        return false;
    if (reg % 4)
        return fail(error, ERROR_INVALID, "the register must be a multiple of 4");
    if (call->argc > at + 1)
        return at ? dap_write_ap(dap->dap, ap, reg, value, error)
                  : dap_write_dp(dap->dap, reg, value, error);
    if (!(at ? dap_read_ap(dap->dap, ap, reg, &value, error)
             : dap_read_dp(dap->dap, reg, &value, error)))
        return false;
    call_print(call, "0x%08x", value);
    return true;
}

static const Command dap_commands[] = {
    {"apcsw", "[VALUE [MASK]|default]", "Show or set the bus attributes of the selected port.", 0,
     2, STAGE_ANY, handle_apcsw, 0},
    {"apid", "[AP]", "Show an access port's ID.", 0, 1, STAGE_EXEC, handle_ap_identity, AP_IDR},
    {"apreg", "AP REGISTER [VALUE]", "Read or write a register of an access port.", 2, 3,
     STAGE_EXEC, handle_register, 1},
    {"apsel", "[AP]", "Show or select the access port for these commands.", 0, 1, STAGE_ANY,
     handle_apsel, 0},
    {"baseaddr", "[AP]", "Show the address of an access port's ROM table.", 0, 1, STAGE_EXEC,
     handle_ap_identity, AP_BASE},
    {"dpreg", "REGISTER [VALUE]", "Read or write a register of the debug port.", 1, 2, STAGE_EXEC,
     handle_register, 0},
    {"memaccess", "[CYCLES]", "Show or set the idle cycles after each access.", 0, 1, STAGE_ANY,
     handle_memaccess, 0},
    {"ti_be_32_quirks", "[on|off]", NULL, 0, 1, STAGE_ANY, handle_recorded, 0},
    {"nu_npcx_quirks", "[on|off]", NULL, 0, 1, STAGE_ANY, handle_recorded, 0},
    {"info", "[AP]", NULL, 0, ANY_COUNT, STAGE_ANY, handle_refused, 0},
    {0},
};

void dap_commands_add_object(Board *board, Dap *dap)
{
    DapObject *object = g_memdup2(&(DapObject){.dap = dap}, sizeof(DapObject));
    g_hash_table_insert(binding_of(board)->daps, dap, object);
    command_register_under(binding_of(board)->session, dap->name, dap_commands, object);
}

/* dap create */

typedef enum {
    DAP_IGNORE_POWER_ACK,
    DAP_ADIV5,
    DAP_ADIV6,
    DAP_DP_ID,
    DAP_INSTANCE_ID,
    DAP_OPTION_COUNT,
} DapOption;

typedef struct {
    const Board *board;
    JtagTap *tap;
    bool given[DAP_OPTION_COUNT];
    uint64_t values[DAP_OPTION_COUNT];
} DapRequest;

static bool set_tap(void *object, const OptionValue *value, GError **error)
{
    DapRequest *request = object;
    request->tap = board_find_tap(request->board, value->text, error);
    return request->tap != NULL;
}

static bool set_given(void *object, const OptionValue *value, GError **error)
{
    DapRequest *request = object;
    DapOption option = value->option->variant;
    request->given[option] = true;
    return !value->text || parse_unsigned(value->text, value->option->name, 0,
                                          option == DAP_DP_ID ? UINT32_MAX : LAST_INSTANCE,
                                          &request->values[option], error);
}

static const Option create_options[] = {
    {"-chain-position", "TAP", set_tap, NULL, NULL, 0},
    {"-ignore-syspwrupack", NULL, set_given, NULL, NULL, DAP_IGNORE_POWER_ACK},
    {"-adiv5", NULL, set_given, NULL, NULL, DAP_ADIV5},
    {"-adiv6", NULL, set_given, NULL, NULL, DAP_ADIV6},
    {"-dp-id", "ID", set_given, NULL, NULL, DAP_DP_ID},
    {"-instance-id", "NUMBER", set_given, NULL, NULL, DAP_INSTANCE_ID},
    {0},
};

static bool handle_create(Call *call, GError **error)
{
    Board *board = call_board(call);
    DapRequest request = {.board = board};
    if (!board_check_new_name(board, call->argv[0], error) ||
        !call_set_options(call, 1, create_options, &request, error))
        return false;
    if (!request.tap)
        return fail(error, ERROR_INVALID, "a DAP needs -chain-position");
    if (request.given[DAP_DP_ID] != request.given[DAP_INSTANCE_ID])
        return fail(error, ERROR_INVALID, "SWD multi-drop needs both -dp-id and -instance-id");

    Dap *dap = board_add_dap(board, dap_new(call->argv[0], request.tap));
    dap->adiv6 = request.given[DAP_ADIV6];
    dap->ignore_system_power_ack = request.given[DAP_IGNORE_POWER_ACK];
    dap->multidrop = request.given[DAP_DP_ID];
    dap->target_select = request.values[DAP_INSTANCE_ID] << INSTANCE_SHIFT |
                         (request.values[DAP_DP_ID] & DP_ID_MASK);
    return true;
}

static bool handle_names(Call *call, G_GNUC_UNUSED GError **error)
{
    return call_return_names(call, call_board(call)->daps, offsetof(Dap, name));
}

static bool handle_init(Call *call, GError **error)
{
    return board_connect_daps(call_board(call), error);
}

static const Command commands[] = {
    {"dap create", "NAME -chain-position TAP [OPTION]...", "Declare a debug port.", 1, ANY_COUNT,
     STAGE_CONFIG, handle_create, 0},
    {"dap init", "", "Connect to the debug ports afresh.", 0, 0, STAGE_EXEC, handle_init, 0},
    {"dap names", "", "Return the names of the debug ports.", 0, 0, STAGE_ANY, handle_names, 0},
    {0},
};

void dap_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    command_register_under(session, "dap", dap_commands, NULL);
}
