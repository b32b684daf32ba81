/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory, by the first path that the Debug Module has and that the hart's state allows. */
#include "target/riscv/hart.h"

#define WIDEST 4
#define BLOCK_BYTES 1024

/* Less the logarithm of the width, which goes in bit 12; and less the amount, in bit 20. */
#define LOAD_S1_FROM_S0 0x00040483u
#define STORE_S1_AT_S0 0x00940023u
#define ADD_TO_S0 0x00040413u

static unsigned width_code(const MemoryBlock *block)
{
    return g_bit_nth_lsf(block->width, -1);
}

static uint32_t value_to_write(const MemoryBlock *block, size_t index)
{
    return load_le(block->from + index * block->width, block->width);
}

static bool run_and_store(Hart *hart, Batch *batch, const MemoryBlock *block, GError **error)
{
    if (!commands_run(hart, batch, error))
        return false;
    for (size_t i = 0; block->into && i < block->count; i++)
        store_le(block->into + i * block->width, block->width, batch_word(batch, i));
    return true;
}

static bool by_program(Hart *hart, const MemoryBlock *block, GError **error)
{
    if (!scratch_save(hart, SLOT_BIT(X_S0) | SLOT_BIT(X_S1), error))
        return false;
    const uint32_t code[] = {(block->into ? LOAD_S1_FROM_S0 : STORE_S1_AT_S0) | width_code(block)
                                                                                    << 12,
                             ADD_TO_S0 | block->width << 20};
    bool advances = hart->program_room >= G_N_ELEMENTS(code);
    g_autoptr(Batch) batch = commands_begin(hart);
    commands_add_program(hart, batch, code, advances ? 2 : 1);
    for (size_t i = 0; i < block->count; i++) {
        if (i == 0 || !advances)
            commands_add_write(hart, batch, REGNO_X0 + X_S0, hart->xlen,
                               block->address + i * block->width,
                               block->into ? COMMAND_POSTEXEC : 0);
        /* A command transfers first and runs the program second, so a read starts the next. */
        if (block->into)
            commands_add_read(hart, batch, REGNO_X0 + X_S1, 32,
                              advances && i + 1 < block->count ? COMMAND_POSTEXEC : 0);
        else
            commands_add_write(hart, batch, REGNO_X0 + X_S1, hart->xlen, value_to_write(block, i),
                               COMMAND_POSTEXEC);
    }
    return run_and_store(hart, batch, block, error);
}

static bool by_command(Hart *hart, const MemoryBlock *block, GError **error)
{
    uint32_t command = COMMAND_ACCESS_MEMORY | width_code(block) << COMMAND_SIZE_SHIFT;
    g_autoptr(Batch) batch = commands_begin(hart);
    for (size_t i = 0; i < block->count; i++) {
        commands_add_argument(batch, 1, hart->xlen, block->address + i * block->width);
        if (block->from)
            batch_write(batch, DM_DATA0, value_to_write(block, i));
        commands_add(hart, batch, command | (block->from ? COMMAND_WRITE : 0));
        if (block->into)
            batch_read(batch, DM_DATA0);
    }
    return run_and_store(hart, batch, block, error);
}

static const struct {
    bool (*transfer)(Hart *hart, const MemoryBlock *block, GError **error);
    bool needs_halt;
} paths[PATH_COUNT] = {
    [PATH_PROGRAM_BUFFER] = {by_program, true},
    [PATH_SYSTEM_BUS] = {system_bus_transfer, false},
    [PATH_ABSTRACT] = {by_command, true},
};

/* The program buffer comes first by default: it alone is sure to see what is in a data cache. */
static bool by_any_path(Hart *hart, const MemoryBlock *block, GError **error)
{
    const MemoryOrder *order = &hart->memory_order;
    g_autoptr(GError) bus_error = NULL;
    for (unsigned i = 0; i < (order->count ?: PATH_COUNT); i++) {
        MemoryPath path = order->count ? order->paths[i] : i;
        g_autoptr(GError) failure = NULL;
        if (paths[path].needs_halt && !hart_is_halted(hart))
            continue;
        if (paths[path].transfer(hart, block, &failure))
            return true;
        /* The hart has memories and devices of its own, which the system bus does not reach. */
        if (path == PATH_SYSTEM_BUS && error_is(failure, ERROR_FAULT) && !bus_error) {
            bus_error = g_steal_pointer(&failure);
        } else if (!error_is(failure, ERROR_UNSUPPORTED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    if (bus_error) {
        g_propagate_error(error, g_steal_pointer(&bus_error));
        return false;
    }
    if (!hart_is_halted(hart))
        return fail(error, ERROR_STATE, "without System Bus Access the hart has to be halted");
    return fail(error, ERROR_UNSUPPORTED,
                "the Debug Module has no way to do that; see 'riscv set_mem_access'");
}

static bool transfer(Hart *hart, MemoryBlock rest, size_t size, GError **error)
{
    uint64_t last_address = UINT64_MAX >> (64 - hart->xlen);
    if (size > 0 && (rest.address > last_address || size - 1 > last_address - rest.address))
        return fail(error, ERROR_INVALID, "the hart's addresses have only %u bits", hart->xlen);
    while (size > 0) {
        MemoryBlock next = rest;
        while (next.address % next.width || next.width > size)
            next.width /= 2;
        size_t room = MIN(size, BLOCK_BYTES - next.address % BLOCK_BYTES);
        size_t bytes = next.width < rest.width ? next.width : room - room % next.width;
        next.count = bytes / next.width;
        if (!by_any_path(hart, &next, error))
            return false;
        rest.address += bytes;
        size -= bytes;
        if (rest.into)
            rest.into += bytes;
        else
            rest.from += bytes;
    }
    return true;
}

bool riscv_read_memory(Target *target, uint64_t address, unsigned width, void *bytes, size_t size,
                       GError **error)
{
    Hart *hart = hart_of(target);
    MemoryBlock all = {.address = address, .width = MIN(width, WIDEST), .into = bytes};
    return scratch_finish(hart, transfer(hart, all, size, error), error);
}

bool riscv_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                        size_t size, GError **error)
{
    Hart *hart = hart_of(target);
    MemoryBlock all = {.address = address, .width = MIN(width, WIDEST), .from = bytes};
    hart->code_changed = true;
    return scratch_finish(hart, transfer(hart, all, size, error), error);
}
