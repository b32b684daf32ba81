/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flash banks are recorded, so that what lies in them is never taken for RAM. */
#include "command/hardware/hardware.h"

#define WORD 4u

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

bool read_image_bytes(Target *core, uint64_t address, uint8_t *bytes, size_t size, GError **error)
{
    if (!target_read_memory(core, address, WORD, bytes, size, error))
        return fail_within(error, "cannot read memory at 0x%08" PRIx64 ": ", address);
    target_hide_breakpoints(core, address, bytes, size);
    return true;
}

/* Sets *same to how many bytes, from the start, memory holds already. */
static bool compare(Target *core, uint64_t address, const uint8_t *bytes, size_t size, size_t *same,
                    GError **error)
{
    g_autofree uint8_t *present = g_malloc(size);
    if (!read_image_bytes(core, address, present, size, error))
        return false;
    *same = 0;
    while (*same < size && present[*same] == bytes[*same])
        ++*same;
    return true;
}

static bool fail_not_ram(uint64_t address, GError **error)
{
    return fail(error, ERROR_UNSUPPORTED,
                "the memory at 0x%08" PRIx64 " holds other bytes and is not RAM. " FLASH_ADVICE,
                address);
}

/* Only reading back tells RAM from memory that ignores writes. */
static bool write_ram(Target *core, uint64_t address, const uint8_t *bytes, size_t size,
                      GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!target_write_memory(core, address, WORD, bytes, size, &failure) &&
        !error_is(failure, ERROR_FAULT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    size_t same;
    return compare(core, address, bytes, size, &same, error) &&
           (same == size || fail_not_ram(address + same, error));
}

bool load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                 bool *written, GError **error)
{
    Target *core = board_target_ready(target, error);
    size_t same = 0;
    if (!core || !check_address_range(core, address, size, error) ||
        (size > 0 && !compare(core, address, bytes, size, &same, error)))
        return false;
    if (same == size)
        return true;

    same -= MIN(same, (address + same) % WORD);
    address += same;
    bytes += same;
    size -= same;
    if (touches_flash(target, address, size))
        return fail_not_ram(address, error);
    if (target_has_patched_code(core, address, size))
        return fail(error, ERROR_STATE, "a software breakpoint lies in the way; remove it first");
    *written = true;
    /* One word first: a flash controller counts stray writes as errors. */
    size_t first = MIN(size, WORD - address % WORD);
    return write_ram(core, address, bytes, first, error) &&
           (first == size || write_ram(core, address + first, bytes + first, size - first, error));
}

bool board_load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                       GError **error)
{
    bool written = false;
    return load_memory(target, address, bytes, size, &written, error);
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
