/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ARM and Thumb code, and what instructions do in ARMv7's Debug state (chapter C5). */
#include "sim/cortex_a/state.h"

enum {
    CPSR_THUMB = 1 << 5,
    CPSR_EXECUTION_STATE = 0x0700FC20,
    CPSR_MODE = 0x1F,
    CPSR_NO_IRQ = 1 << 7,
    MODE_SUPERVISOR = 0x13,
    TRAP_SVC = 2,
    TRAP_BKPT = 7,
    DFSR_EXTERNAL_ABORT = 0x8,
    LINK_REGISTER = 14,
    PC_REGISTER = 15,
};

static int register_id(unsigned number)
{
    if (number < 13)
        return UC_ARM_REG_R0 + (int)number;
    return number == LINK_REGISTER ? UC_ARM_REG_LR : UC_ARM_REG_SP;
}

static uint32_t get(const CortexA *cpu, unsigned number)
{
    return engine_get32(cpu->engine, register_id(number));
}

static void set(CortexA *cpu, unsigned number, uint32_t value)
{
    engine_set32(cpu->engine, register_id(number), value);
}

static uint32_t get_cpsr(const CortexA *cpu)
{
    return engine_get32(cpu->engine, UC_ARM_REG_CPSR);
}

static void reset(CortexA *cpu)
{
    set(cpu, 0, cpu->number);
}

/* Running. */

/* The PC is after the instruction. */
static void take_supervisor_call(CortexA *cpu)
{
    uint32_t cpsr = get_cpsr(cpu);
    engine_set32(cpu->engine, UC_ARM_REG_CPSR,
                 (cpsr & ~(CPSR_EXECUTION_STATE | CPSR_MODE)) | CPSR_NO_IRQ | MODE_SUPERVISOR);
    engine_set32(cpu->engine, UC_ARM_REG_SPSR, cpsr);
    set(cpu, LINK_REGISTER, cpu->pc);
    cpu->pc = cpu->wiring.reset_vector + SVC_VECTOR;
}

static bool thumb_breaks_at(void *cpu, uint32_t address)
{
    return debug_events_halt(cpu) && breakpoint_matches(cpu, address);
}

static void before_instruction(uc_engine *unicorn, uint64_t address, uint32_t size, void *context)
{
    CortexA *cpu = context;
    Engine *engine = cpu->engine;
    uint64_t booked = engine->cycles;
    bool branched = address != cpu->follows;

    if (!cpu->injected_at && branched && cpu->in_thumb != !!(get_cpsr(cpu) & CPSR_THUMB)) {
        /* Each instruction set has a run of its own. */
        cpu->pc = cpu->thumb.pc = address;
        cpu->paused = cpu->thumb.stopped = true;
        uc_emu_stop(unicorn);
    } else if (cpu->in_thumb && !cpu->injected_at) {
        thumb_before_instruction(unicorn, address, size, &cpu->thumb);
    } else if (!cortex_a_stops_at(cpu, address)) {
        engine_code(engine, address);
        engine_book(engine, address);
    }
    if (engine->cycles == booked)
        return;
    cpu->follows = address + size;
    cpu->last_in_thumb = cpu->in_thumb;
    if (branched)
        cpu->branch_target = address | cpu->in_thumb;
}

static void run_thumb(CortexA *cpu, uint64_t cycles)
{
    bool armed = comparators_in_use(cpu->debug.breakpoints, BREAKPOINTS) ||
                 comparators_in_use(cpu->debug.watchpoints, WATCHPOINTS);
    cpu->thumb.engine = cpu->engine;
    cpu->thumb.context = cpu;
    cpu->thumb.breaks_at = armed ? thumb_breaks_at : NULL;
    cpu->thumb.pc = cpu->pc;
    ThumbStop stop = thumb_run(&cpu->thumb, cycles);
    cpu->pc = cpu->thumb.pc;
    if (stop == THUMB_BREAKPOINT)
        cpu->broke = true;
    else if (stop == THUMB_BKPT)
        cortex_a_meet_breakpoint_instruction(cpu);
    else if (stop == THUMB_SVC)
        take_supervisor_call(cpu);
    else if (stop == THUMB_WFI || stop == THUMB_WFE)
        cpu->state = CORE_SLEEPING;
    else if (stop != THUMB_PAUSED && stop != THUMB_SEV)
        cpu->state = CORE_LOCKED_UP;
}

static void run(CortexA *cpu, uint64_t cycles)
{
    cpu->in_thumb = get_cpsr(cpu) & CPSR_THUMB;
    if (cpu->in_thumb) {
        run_thumb(cpu, cycles);
        return;
    }
    uc_err result = engine_run(cpu->engine, cpu->pc);
    if (cpu->paused || cpu->undo.hit)
        return;
    cpu->pc = engine_get32(cpu->engine, UC_ARM_REG_PC);
    if (cpu->engine->trap == TRAP_BKPT)
        cortex_a_meet_breakpoint_instruction(cpu);
    else if (cpu->engine->trap == TRAP_SVC)
        take_supervisor_call(cpu);
    else
        cpu->state = result || cpu->engine->trap != NO_TRAP ? CORE_LOCKED_UP : CORE_SLEEPING;
}

/* Debug state. Unicorn stays in ARM state, while `saved_state` has what the CPSR shows. */

static void write_cpsr(CortexA *cpu, uint32_t value)
{
    cpu->saved_state = value & CPSR_EXECUTION_STATE;
    engine_set32(cpu->engine, UC_ARM_REG_CPSR, value & ~CPSR_EXECUTION_STATE);
}

static void enter_debug(CortexA *cpu)
{
    write_cpsr(cpu, get_cpsr(cpu));
    cpu->pc_readable = true;
    cpu->pc_written = false;
}

static void leave_debug(CortexA *cpu)
{
    if (!cpu->pc_written)
        breach(cpu->board->breaches, "the core was restarted without a final write to the PC");
    engine_set32(cpu->engine, UC_ARM_REG_CPSR, get_cpsr(cpu) | cpu->saved_state);
}

static void write_pc(CortexA *cpu, uint32_t value)
{
    bool thumb = cpu->saved_state & CPSR_THUMB;
    if (thumb ? !(value & 1) : value & 3)
        breach(cpu->board->breaches, "the low bits of a new PC do not fit the instruction set");
    cpu->pc = value & ~1U;
    cpu->pc_readable = false;
    cpu->pc_written = true;
}

static uc_arm_cp_reg fault_register(bool address)
{
    return (uc_arm_cp_reg){.cp = 15, .crn = address ? 6 : 5};
}

static void abort_access(CortexA *cpu)
{
    uc_arm_cp_reg status = fault_register(false), address = fault_register(true);
    status.val = DFSR_EXTERNAL_ABORT;
    address.val = POISON;
    uc_reg_write(cpu->engine->unicorn, UC_ARM_REG_CP_REG, &status);
    uc_reg_write(cpu->engine->unicorn, UC_ARM_REG_CP_REG, &address);
    cpu->debug.errors |= V7_ABORTED;
}

/* LDC and STC, between memory and the channel, with the base register moving on. */
static void transfer_word(CortexA *cpu, unsigned base, bool store)
{
    Access access = {get(cpu, base), 4, store, .by_debugger = true};
    access.value = store ? debug_receive(cpu) : 0;
    if (access.address % 4 || !bus_access(cpu->bus, &access)) {
        abort_access(cpu);
        return;
    }
    if (!store)
        debug_transmit(cpu, access.value);
    set(cpu, base, access.address + 4);
}

/* A data-processing instruction that leaves the flags alone, with the PC as operand or result. */
static bool computes_with_pc(uint32_t opcode)
{
    bool immediate = opcode & BIT(25);
    if ((opcode & 0xFC100000) != 0xE0000000 || field(opcode, 24, 23) == 2 ||
        (!immediate && opcode & BIT(4)))
        return false;
    return field(opcode, 19, 16) == PC_REGISTER || field(opcode, 15, 12) == PC_REGISTER ||
           (!immediate && field(opcode, 3, 0) == PC_REGISTER);
}

/* Unicorn runs it with a register that it does not name in the PC's place. */
static void compute_with_pc(CortexA *cpu, uint32_t opcode)
{
    static const unsigned shifts[] = {16, 12, 0}; /* Rn, Rd and Rm */
    unsigned named = 0, count = opcode & BIT(25) ? 2 : 3;
    for (unsigned i = 0; i < count; i++)
        named |= BIT(opcode >> shifts[i] & 0xF);
    unsigned spare = g_bit_nth_lsf(~named, -1);
    bool writes = field(opcode, 15, 12) == PC_REGISTER;
    for (unsigned i = 0; i < count; i++) {
        if ((opcode >> shifts[i] & 0xF) == PC_REGISTER)
            opcode = merge(opcode, spare << shifts[i], 0xFU << shifts[i]);
    }
    uint32_t kept = get(cpu, spare);
    set(cpu, spare, cpu->pc_readable ? cpu->pc + (cpu->saved_state & CPSR_THUMB ? 4 : 8) : POISON);
    debug_inject(cpu, opcode);
    if (writes)
        write_pc(cpu, get(cpu, spare));
    set(cpu, spare, kept);
}

static void execute(CortexA *cpu, uint32_t opcode)
{
    unsigned rn = field(opcode, 19, 16), rt = field(opcode, 15, 12), rm = field(opcode, 3, 0);
    uint32_t but_rn = opcode & ~0xF0000U, but_rt = opcode & ~0xF000U, but_rm = opcode & ~0xFU;
    if (but_rt == 0xEE100E15) { /* MRC p14, 0, Rt, c0, c5, 0 */
        set(cpu, rt, debug_receive(cpu));
    } else if (but_rt == 0xEE000E15) { /* MCR p14, 0, Rt, c0, c5, 0 */
        debug_transmit(cpu, get(cpu, rt));
    } else if (but_rn == 0xECB05E01 || but_rn == 0xECA05E01) { /* LDC, STC p14, c5, [Rn], #4 */
        transfer_word(cpu, rn, !(opcode & BIT(20)));
    } else if (computes_with_pc(opcode)) {
        compute_with_pc(cpu, opcode);
    } else if (but_rm == 0xE12FFF10) { /* BX Rm */
        cpu->saved_state = merge(cpu->saved_state, get(cpu, rm) << 5, CPSR_THUMB);
        cpu->pc_readable = cpu->pc_written = false;
    } else if (but_rt == 0xE10F0000) { /* MRS Rt, CPSR */
        set(cpu, rt, get_cpsr(cpu) | cpu->saved_state);
    } else if (but_rm == 0xE12FF000) { /* MSR CPSR_fsxc, Rm */
        write_cpsr(cpu, get(cpu, rm));
        cpu->pc_readable = cpu->pc_written = false;
    } else {
        uc_err result = debug_inject(cpu, opcode);
        if (result == UC_ERR_INSN_INVALID)
            cpu->debug.errors |= V7_UNDEFINED;
        else if (result != UC_ERR_OK)
            abort_access(cpu);
    }
}

static void read_context(CortexA *cpu, uint64_t *context)
{
    for (unsigned i = 0; i <= LINK_REGISTER; i++)
        *context++ = get(cpu, i);
    *context++ = cpu->pc;
    *context++ = get_cpsr(cpu);
    for (unsigned address = 0; address <= 1; address++) {
        uc_arm_cp_reg reg = fault_register(address);
        uc_reg_read(cpu->engine->unicorn, UC_ARM_REG_CP_REG, &reg);
        *context++ = reg.val;
    }
}

const InstructionSet aarch32 = {
    .unicorn = UC_ARCH_ARM,
    .before_instruction = before_instruction,
    .branch_to_self = 0xEAFFFFFE,
    .reset = reset,
    .run = run,
    .enter_debug = enter_debug,
    .execute = execute,
    .leave_debug = leave_debug,
    .read_context = read_context,
};
