/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flash banks are recorded, so that what lies in them is never taken for RAM. */
#include "command/hardware/groups.h"

typedef struct {
    const BoardTarget *target;
    const FlashBank *bank;
} PlacedBank;

/* Those of all targets, by number. */
static GArray *all_banks(const Board *board)
{
    GArray *banks = g_array_new(false, true, sizeof(PlacedBank));
    for (unsigned t = 0; t < board->targets->len; t++) {
        const BoardTarget *target = board->targets->pdata[t];
        for (unsigned i = 0; i < target->flash_banks->len; i++) {
            const FlashBank *bank = target->flash_banks->pdata[i];
            g_array_set_size(banks, MAX(banks->len, bank->number + 1));
            g_array_index(banks, PlacedBank, bank->number) = (PlacedBank){target, bank};
        }
    }
    return banks;
}

static bool handle_bank(Call *call, GError **error)
{
    Board *board = call_board(call);
    FlashBank bank = {0};
    const BoardTarget *target = board_find_target(board, call->argv[6], error);
    if (!target || !arg_u64(call, 2, "the base", &bank.base, error) ||
        !arg_u64(call, 3, "the size", &bank.size, error) ||
        !arg_unsigned(call, 4, "the chip width", 0, UINT_MAX, &bank.chip_width, error) ||
        !arg_unsigned(call, 5, "the bus width", 0, UINT_MAX, &bank.bus_width, error))
        return false;
    bank.name = g_strdup(call->argv[0]);
    bank.driver = g_strdup(call->argv[1]);
    bank.number = board->flash_banks++;
    g_ptr_array_add(target->flash_banks, g_memdup2(&bank, sizeof bank));
    return true;
}

static bool handle_banks(Call *call, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) banks = all_banks(call_board(call));
    for (unsigned i = 0; i < banks->len; i++) {
        const FlashBank *bank = g_array_index(banks, PlacedBank, i).bank;
        call_print(
            call,
            "#%u : %s (%s) at 0x%08" PRIx64 ", size 0x%08" PRIx64 ", buswidth %u, chipwidth %u", i,
            bank->name, bank->driver, bank->base, bank->size, bank->bus_width, bank->chip_width);
    }
    return true;
}

static Jim_Obj *describe_bank(Jim_Interp *interp, PlacedBank placed)
{
    const FlashBank *bank = placed.bank;
    Jim_Obj *words[] = {
        Jim_NewStringObj(interp, "name", -1),
        Jim_NewStringObj(interp, bank->name, -1),
        Jim_NewStringObj(interp, "driver", -1),
        Jim_NewStringObj(interp, bank->driver, -1),
        Jim_NewStringObj(interp, "base", -1),
        Jim_NewIntObj(interp, bank->base),
        Jim_NewStringObj(interp, "size", -1),
        Jim_NewIntObj(interp, bank->size),
        Jim_NewStringObj(interp, "bus_width", -1),
        Jim_NewIntObj(interp, bank->bus_width),
        Jim_NewStringObj(interp, "chip_width", -1),
        Jim_NewIntObj(interp, bank->chip_width),
        Jim_NewStringObj(interp, "target", -1),
        Jim_NewStringObj(interp, placed.target->name, -1),
    };
    return Jim_NewListObj(interp, words, G_N_ELEMENTS(words));
}

static bool handle_list(Call *call, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) banks = all_banks(call_board(call));
    Jim_Obj *list = Jim_NewListObj(call->interp, NULL, 0);
    for (unsigned i = 0; i < banks->len; i++)
        Jim_ListAppendElement(call->interp, list,
                              describe_bank(call->interp, g_array_index(banks, PlacedBank, i)));
    return call_return_object(call, list);
}

static bool handle_ram_region(Call *call, GError **error)
{
    const BoardTarget *target = board_call_target(call, error);
    MemoryRange range = {0};
    if (!target || !arg_u64(call, 0, "the address", &range.base, error) ||
        !arg_u64(call, 1, "the size", &range.size, error))
        return false;
    g_array_append_val(target->ram_regions, range);
    return true;
}

static const Command target_commands[] = {
    {"ram_region", "ADDRESS SIZE", "Declare RAM where flash would be suspected.", 2, 2, STAGE_ANY,
     handle_ram_region, 0},
    {0},
};

static const Command commands[] = {
    {"flash bank", "NAME DRIVER BASE SIZE CHIP_WIDTH BUS_WIDTH TARGET [WORD]...",
     "Record a flash bank. It is never programmed.", 7, ANY_COUNT, STAGE_ANY, handle_bank, 0},
    {"flash banks", "", "List the flash banks.", 0, 0, STAGE_ANY, handle_banks, 0},
    {"flash list", "", "Return a dict for each flash bank.", 0, 0, STAGE_ANY, handle_list, 0},
    {0},
};

void flash_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    board_add_target_commands(session_board(session), target_commands, NULL);
}
