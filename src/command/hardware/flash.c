/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flash banks are recorded, so that what lies in them is never taken for RAM. */
#include "command/hardware/hardware.h"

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
    const Board *board = call_board(call);
    FlashBank bank = {0};
    const BoardTarget *target = board_find_target(board, call->argv[6], error);
    if (!target || !arg_u64(call, 2, "the base", &bank.base, error) ||
        !arg_u64(call, 3, "the size", &bank.size, error) ||
        !arg_unsigned(call, 4, "the chip width", 0, UINT_MAX, &bank.chip_width, error) ||
        !arg_unsigned(call, 5, "the bus width", 0, UINT_MAX, &bank.bus_width, error))
        return false;
    bank.name = g_strdup(call->argv[0]);
    bank.driver = g_strdup(call->argv[1]);
    bank.number = board->state->flash_banks++;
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

/* A bank whose size only a flash driver could find out is left to the check by reading back. */
static bool touches_flash(const BoardTarget *target, uint64_t address, size_t size)
{
    for (unsigned i = 0; i < target->flash_banks->len; i++) {
        const FlashBank *bank = target->flash_banks->pdata[i];
        if (bank->size && address < bank->base + bank->size && bank->base < address + size)
            return true;
    }
    return false;
}

static bool holds(Target *core, uint64_t address, const uint8_t *bytes, size_t size, bool *same,
                  GError **error)
{
    g_autofree uint8_t *present = g_malloc(size);
    if (!target_read_memory(core, address, sizeof(uint32_t), present, size, error))
        return false;
    *same = memcmp(present, bytes, size) == 0;
    return true;
}

/* Only reading back tells RAM from memory that ignores writes. */
bool board_load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                       GError **error)
{
    Target *core = board_target_ready(target, error);
    if (!core || !check_address_range(core, address, size, error))
        return false;
    bool same = true;
    if (size > 0 && !holds(core, address, bytes, size, &same, error))
        return false;
    if (!same && !touches_flash(target, address, size)) {
        g_autoptr(GError) failure = NULL;
        if (!target_write_memory(core, address, sizeof(uint32_t), bytes, size, &failure) &&
            !error_is(failure, ERROR_FAULT)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (!holds(core, address, bytes, size, &same, error))
            return false;
    }
    return same ||
           fail(error, ERROR_UNSUPPORTED,
                "the memory at 0x%08" PRIx64 " holds other bytes and is not RAM. " FLASH_ADVICE,
                address);
}

static const Command commands[] = {
    {"flash bank", "NAME DRIVER BASE SIZE CHIP_WIDTH BUS_WIDTH TARGET [WORD]...",
     "Record a flash bank. It is never programmed.", 7, ANY_COUNT, STAGE_ANY, handle_bank, 0},
    {"flash banks", "", "List the flash banks.", 0, 0, STAGE_ANY, handle_banks, 0},
    {"flash list", "", "Return a dict for each flash bank.", 0, 0, STAGE_ANY, handle_list, 0},
    {0},
};

void flash_commands_register(Board *board)
{
    command_register(board->state->session, commands, NULL);
}
