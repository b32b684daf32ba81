/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Abstract commands: Access Register and Access Memory. */
#include "sim/riscv/debug_module.h"

enum {
    ACCESS_REGISTER = 0,
    ACCESS_MEMORY = 2,

    WRITE = BIT(16),
    TRANSFER = BIT(17),
    POSTEXEC = BIT(18),
    POSTINCREMENT = BIT(19),

    FIRST_GPR = 0x1000,
    FIRST_FPR = 0x1020,
    PAST_FPRS = 0x1040,
};

static uint64_t get_argument(const DebugModule *module, size_t index, unsigned bits)
{
    const uint32_t *words = module->registers.data + index * bits / 32;
    return bits == 64 ? (uint64_t)words[1] << 32 | words[0] : words[0];
}

static void set_argument(DebugModule *module, size_t index, unsigned bits, uint64_t value)
{
    uint32_t *words = module->registers.data + index * bits / 32;
    words[0] = value;
    if (bits == 64)
        words[1] = value >> 32;
}

static CommandError transfer_register(DebugModule *module, Hart *hart, uint32_t command)
{
    unsigned number = field(command, 15, 0), bits = 8U << field(command, 22, 20);
    bool is_gpr = number >= FIRST_GPR && number < FIRST_FPR;
    if (bits < 32 || bits > hart->xlen || number >= PAST_FPRS ||
        (!is_gpr && !hart_features(hart)->abstract_csr))
        return CMDERR_NOT_SUPPORTED;
    if (number >= FIRST_FPR && !(hart->registers.mstatus & MSTATUS_FS))
        return CMDERR_EXCEPTION;

    /* A narrow write leaves the upper bits to chance. */
    uint64_t value = get_argument(module, 0, bits) | (bits < 64 ? (uint64_t)POISON << 32 : 0);
    int id = is_gpr ? UC_RISCV_REG_X0 + number - FIRST_GPR : UC_RISCV_REG_F0 + number - FIRST_FPR;
    if (command & WRITE) {
        if (number < FIRST_GPR)
            return csr_write(hart, number, value) ? CMDERR_NONE : CMDERR_EXCEPTION;
        hart_set(hart, id, value);
        return CMDERR_NONE;
    }
    if (number >= FIRST_GPR)
        value = hart_get(hart, id);
    else if (!csr_read(hart, number, &value))
        return CMDERR_EXCEPTION;
    set_argument(module, 0, bits, value);
    return CMDERR_NONE;
}

static CommandError access_register(DebugModule *module, Hart *hart, uint32_t command)
{
    const RiscvFeatures *features = hart_features(hart);
    if (command & POSTINCREMENT || (command & POSTEXEC && !features->progbuf))
        return CMDERR_NOT_SUPPORTED;
    CommandError error =
        command & TRANSFER ? transfer_register(module, hart, command) : CMDERR_NONE;
    if (error || !(command & POSTEXEC))
        return error;
    bool ended_well = !fault_strikes(&hart->board->faults.bus_errors) &&
                      hart_run_program(hart, module->registers.program, features->progbuf);
    if (features->progbuf_spoils_dpc)
        hart->pc = PROGRAM_BUFFER_ADDRESS;
    return ended_well ? CMDERR_NONE : CMDERR_EXCEPTION;
}

static CommandError access_memory(DebugModule *module, Hart *hart, uint32_t command)
{
    unsigned size = 1U << field(command, 22, 20);
    if (!hart_features(hart)->abstract_memory || 8 * size > hart->xlen)
        return CMDERR_NOT_SUPPORTED;
    uint64_t value = get_argument(module, 0, hart->xlen);
    uint64_t address = get_argument(module, 1, hart->xlen);
    if (address % size ||
        !debugger_access(hart->board, hart->bus, address, size, command & WRITE, &value))
        return CMDERR_BUS;
    if (!(command & WRITE))
        set_argument(module, 0, hart->xlen, value);
    if (command & POSTINCREMENT)
        set_argument(module, 1, hart->xlen, address + size);
    return CMDERR_NONE;
}

CommandError command_execute(DebugModule *module, uint32_t command)
{
    Hart *hart = debug_module_selected(module);
    unsigned type = field(command, 31, 24);
    if (type != ACCESS_REGISTER && type != ACCESS_MEMORY)
        return CMDERR_NOT_SUPPORTED;
    if (!hart || !hart_is_available(hart) || hart->state != HART_HALTED)
        return CMDERR_HALT_RESUME;
    return (type == ACCESS_REGISTER ? access_register : access_memory)(module, hart, command);
}
