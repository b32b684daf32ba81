/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A64 code at EL1, and what instructions do in ARMv8's Debug state (chapter H2). */
#include "base/bytes.h"
#include "sim/cortex_a/state.h"

enum {
    FRAME_POINTER = 29,
    ZERO_REGISTER = 31,
};

#define WIDE_POISON ((uint64_t)POISON << 32 | POISON)

/* SPSR_EL1, ELR_EL1, ESR_EL1 and FAR_EL1. */
static const uc_arm64_cp_reg exception_registers[] = {
    {.op0 = 3, .crn = 4},
    {.op0 = 3, .crn = 4, .op2 = 1},
    {.op0 = 3, .crn = 5, .crm = 2},
    {.op0 = 3, .crn = 6},
};

static int register_id(unsigned number)
{
    if (number < FRAME_POINTER)
        return UC_ARM64_REG_X0 + (int)number;
    return number == FRAME_POINTER ? UC_ARM64_REG_X29 : UC_ARM64_REG_X30;
}

static uint64_t get_by_id(const CortexA *cpu, int id)
{
    uint64_t value = 0;
    uc_reg_read(cpu->engine->unicorn, id, &value);
    return value;
}

static uint64_t get(const CortexA *cpu, unsigned number)
{
    return number == ZERO_REGISTER ? 0 : get_by_id(cpu, register_id(number));
}

static void set(CortexA *cpu, unsigned number, uint64_t value)
{
    if (number != ZERO_REGISTER)
        uc_reg_write(cpu->engine->unicorn, register_id(number), &value);
}

static void reset(CortexA *cpu)
{
    set(cpu, 0, cpu->number);
}

static void before_instruction(uc_engine *unicorn G_GNUC_UNUSED, uint64_t address,
                               uint32_t size G_GNUC_UNUSED, void *context)
{
    CortexA *cpu = context;
    if (cortex_a_stops_at(cpu, address))
        return;
    engine_code(cpu->engine, address);
    engine_book(cpu->engine, address);
}

static bool is_at_hlt(const CortexA *cpu)
{
    const uint8_t *code = bus_bytes(cpu->bus, cpu->pc, 4);
    return code && (load_le(code, 4) & 0xFFE0001F) == 0xD4400000;
}

static void run(CortexA *cpu, uint64_t cycles G_GNUC_UNUSED)
{
    uc_err result = engine_run(cpu->engine, cpu->pc);
    if (cpu->paused || cpu->undo.hit)
        return;
    cpu->pc = get_by_id(cpu, UC_ARM64_REG_PC);
    if (result == UC_ERR_OK && cpu->engine->trap == NO_TRAP)
        cpu->state = CORE_SLEEPING;
    else if (is_at_hlt(cpu))
        cortex_a_meet_breakpoint_instruction(cpu);
    else
        cpu->state = CORE_LOCKED_UP;
}

/* Debug state. `pc` is DLR_EL0, and `saved_state` is DSPSR_EL0. */

static void enter_debug(CortexA *cpu)
{
    cpu->saved_state = engine_get32(cpu->engine, UC_ARM64_REG_PSTATE);
}

static void leave_debug(CortexA *cpu)
{
    if (cpu->saved_state == POISON || cpu->pc == WIDE_POISON)
        breach(cpu->board->breaches, "the core was restarted with DLR or DSPSR unknown");
    else
        engine_set32(cpu->engine, UC_ARM64_REG_PSTATE, cpu->saved_state);
}

/* Any change of exception level leaves these registers unknown, as does an exception. */
static void change_level(CortexA *cpu)
{
    for (size_t i = 0; i < G_N_ELEMENTS(exception_registers); i++) {
        uc_arm64_cp_reg reg = exception_registers[i];
        reg.val = POISON;
        uc_reg_write(cpu->engine->unicorn, UC_ARM64_REG_CP_REG, &reg);
    }
    cpu->pc = WIDE_POISON;
    cpu->saved_state = POISON;
}

static void execute(CortexA *cpu, uint32_t opcode)
{
    unsigned rt = field(opcode, 4, 0);
    switch (opcode & ~0x1FU) {
    case 0xD5130400: /* MSR DBGDTR_EL0, Xt */
        cpu->debug.rx = get(cpu, rt) >> 32;
        G_GNUC_FALLTHROUGH;
    case 0xD5130500: /* MSR DBGDTRTX_EL0, Xt */
        debug_transmit(cpu, get(cpu, rt));
        break;
    case 0xD5330400: /* MRS Xt, DBGDTR_EL0 */
        set(cpu, rt, (uint64_t)cpu->debug.tx << 32 | debug_receive(cpu));
        break;
    case 0xD5330500: /* MRS Xt, DBGDTRRX_EL0 */
        set(cpu, rt, debug_receive(cpu));
        break;
    case 0xD53B4500: /* MRS Xt, DSPSR_EL0 */
        set(cpu, rt, cpu->saved_state);
        break;
    case 0xD51B4500: /* MSR DSPSR_EL0, Xt */
        cpu->saved_state = get(cpu, rt);
        break;
    case 0xD53B4520: /* MRS Xt, DLR_EL0 */
        set(cpu, rt, cpu->pc);
        break;
    case 0xD51B4520: /* MSR DLR_EL0, Xt */
        cpu->pc = get(cpu, rt);
        break;
    case 0xD4A00000: /* DCPS */
    case 0xD6BF03E0: /* DRPS */
        change_level(cpu);
        break;
    default:
        if (debug_inject(cpu, opcode) != UC_ERR_OK) {
            change_level(cpu);
            cpu->debug.errors |= V8_ERROR;
        }
    }
}

static void read_context(CortexA *cpu, uint64_t *context)
{
    for (unsigned i = 0; i < ZERO_REGISTER; i++)
        *context++ = get(cpu, i);
    *context++ = get_by_id(cpu, UC_ARM64_REG_SP);
    *context++ = cpu->pc;
    *context++ = engine_get32(cpu->engine, UC_ARM64_REG_PSTATE);
    for (size_t i = 0; i < G_N_ELEMENTS(exception_registers); i++) {
        uc_arm64_cp_reg reg = exception_registers[i];
        uc_reg_read(cpu->engine->unicorn, UC_ARM64_REG_CP_REG, &reg);
        *context++ = reg.val;
    }
}

const InstructionSet aarch64 = {
    .unicorn = UC_ARCH_ARM64,
    .before_instruction = before_instruction,
    .branch_to_self = 0x14000000,
    .reset = reset,
    .run = run,
    .enter_debug = enter_debug,
    .execute = execute,
    .leave_debug = leave_debug,
    .read_context = read_context,
};
