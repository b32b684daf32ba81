/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs instructions, of the firmware and of the program buffer. */
#include "base/bytes.h"
#include "sim/riscv/hart.h"

enum {
    OPCODE_SYSTEM = 0x73,
    ECALL = 0x00000073,
    EBREAK = 0x00100073,
    MRET = 0x30200073,
    WFI = 0x10500073,
    C_EBREAK = 0x9002,
    FENCE_I = 0x100F,
};

/* mcause */
enum {
    NO_EXCEPTION = -1,
    FETCH_FAULT = 1,
    ILLEGAL_INSTRUCTION = 2,
    BREAKPOINT = 3,
    LOAD_FAULT = 5,
    STORE_FAULT = 7,
    MACHINE_CALL = 11,
};

/* A program that has not reached an ebreak by then is taken to have failed. */
#define LONGEST_PROGRAM_RUN 1000

uint64_t hart_get(const Hart *hart, int id)
{
    uint64_t value = 0;
    uc_reg_read(hart->engine->unicorn, id, &value);
    return low_bits(value, hart->xlen);
}

void hart_set(Hart *hart, int id, uint64_t value)
{
    if (id != UC_RISCV_REG_X0)
        uc_reg_write(hart->engine->unicorn, id, &value);
}

static bool is_system(const uint8_t *code)
{
    return (code[0] & 0x7F) == OPCODE_SYSTEM || load_le(code, 2) == C_EBREAK;
}

static void fetch_through_cache(Hart *hart, uint64_t address)
{
    caches_fetch(hart->caches, address);
    if (load_le(engine_code(hart->engine, address), 2) == FENCE_I)
        caches_invalidate_all_code(hart->caches);
}

static Stop reason_to_stop(Hart *hart, uint64_t address)
{
    if (hart->allowance == 0 || hart->halts_after_instruction)
        return STOP_LIMIT;
    if (hart->caches)
        fetch_through_cache(hart, address);
    if (hart->registers.armed & ON_EXECUTE && trigger_fires(hart, ON_EXECUTE, address))
        return STOP_TRIGGER;
    return is_system(engine_code(hart->engine, address)) ? STOP_SYSTEM : STOP_NONE;
}

static void before_instruction(uc_engine *unicorn, uint64_t address, uint32_t size G_GNUC_UNUSED,
                               void *context)
{
    Hart *hart = context;
    if (hart->stop == STOP_NONE) {
        hart->address = address;
        hart->stop = reason_to_stop(hart, address);
    }
    if (hart->stop != STOP_NONE) {
        uc_emu_stop(unicorn);
        return;
    }
    hart->allowance--;
    if (hart->state != HART_HALTED)
        engine_book(hart->engine, address);
}

static void on_data_access(uc_engine *unicorn G_GNUC_UNUSED, uc_mem_type type, uint64_t address,
                           int size, int64_t value G_GNUC_UNUSED, void *context)
{
    Hart *hart = context;
    TriggerEvent event = type == UC_MEM_WRITE ? ON_STORE : ON_LOAD;
    if (!(hart->registers.armed & event) || hart->stop != STOP_NONE ||
        !trigger_fires(hart, event, address))
        return;
    hart->stop = STOP_DATA_TRIGGER;
    hart->undo = (Undo){.memory = bus_bytes(hart->bus, address, size), .size = size};
    for (int i = 0; i < 32; i++)
        hart->undo.x[i] = hart_get(hart, UC_RISCV_REG_X0 + i);
    if (hart->undo.memory)
        memcpy(hart->undo.bytes, hart->undo.memory, size);
}

static void undo_access(Hart *hart)
{
    for (int i = 0; i < 32; i++)
        hart_set(hart, UC_RISCV_REG_X0 + i, hart->undo.x[i]);
    if (hart->undo.memory)
        memcpy(hart->undo.memory, hart->undo.bytes, hart->undo.size);
}

Engine *hart_new_engine(Hart *hart)
{
    bool wide = hart->xlen == 64;
    EngineModel model = {
        .architecture = UC_ARCH_RISCV,
        .mode = wide ? UC_MODE_RISCV64 : UC_MODE_RISCV32,
        .model = wide ? UC_CPU_RISCV64_SIFIVE_U54 : UC_CPU_RISCV32_SIFIVE_E31,
        .before_instruction = before_instruction,
        .on_data_access = on_data_access,
        .context = hart,
    };
    return engine_new(&model, hart->bus, hart->core.ledger);
}

/* Leaves hart->address at the instruction that was not carried out, and returns its exception. */
static int run_unicorn(Hart *hart, uint64_t start)
{
    hart->stop = STOP_NONE;
    hart->address = start;
    uc_err result = engine_run(hart->engine, start);
    if (hart->stop != STOP_NONE)
        return NO_EXCEPTION;
    switch (result) {
    case UC_ERR_READ_UNMAPPED:
        return LOAD_FAULT;
    case UC_ERR_WRITE_UNMAPPED:
    case UC_ERR_WRITE_PROT:
        return STORE_FAULT;
    case UC_ERR_FETCH_UNMAPPED:
    case UC_ERR_FETCH_PROT:
        hart->address = hart_get(hart, UC_RISCV_REG_PC);
        return FETCH_FAULT;
    default:
        return ILLEGAL_INSTRUCTION;
    }
}

static uint32_t system_instruction(Hart *hart)
{
    const uint8_t *code = engine_code(hart->engine, hart->address);
    return load_le(code, 2) == C_EBREAK ? EBREAK : load_le(code, 4);
}

static bool access_csr(Hart *hart, uint32_t instruction)
{
    enum {
        SWAP = 1,
        SET = 2,
    };
    unsigned number = field(instruction, 31, 20), source = field(instruction, 19, 15);
    unsigned operation = field(instruction, 13, 12);
    uint64_t operand = instruction & BIT(14) ? source : hart_get(hart, UC_RISCV_REG_X0 + source);
    uint64_t old;
    if (operation == 0 || !csr_read(hart, number, &old))
        return false;
    uint64_t value = operation == SWAP  ? operand
                     : operation == SET ? old | operand
                                        : old & ~operand;
    if ((operation == SWAP || source != 0) && !csr_write(hart, number, value))
        return false;
    hart_set(hart, UC_RISCV_REG_X0 + field(instruction, 11, 7), old);
    return true;
}

void hart_take_trap(Hart *hart, uint64_t cause)
{
    HartRegisters *registers = &hart->registers;
    engine_arrive(hart->engine, hart->pc);
    shadow_stack_interrupt(&hart->engine->calls, hart->pc, 0);
    hart->engine->last_address = 0; /* or a call just made would seem to lead to the handler */
    registers->mepc = hart->pc;
    registers->mcause = cause;
    registers->mstatus =
        merge(registers->mstatus, registers->mstatus & MSTATUS_MIE ? MSTATUS_MPIE : 0,
              MSTATUS_MIE | MSTATUS_MPIE);
    hart->pc = registers->mtvec;
}

static int execute_system(Hart *hart)
{
    HartRegisters *registers = &hart->registers;
    uint32_t instruction = system_instruction(hart);
    if (instruction == EBREAK && registers->dcsr & DCSR_EBREAKM) {
        hart_halt(hart, CAUSE_EBREAK);
        return NO_EXCEPTION;
    }
    engine_book(hart->engine, hart->pc);
    switch (instruction) {
    case EBREAK:
        return BREAKPOINT;
    case ECALL:
        return MACHINE_CALL;
    case MRET:
        registers->mstatus =
            merge(registers->mstatus, registers->mstatus & MSTATUS_MPIE ? MSTATUS_MIE : 0,
                  MSTATUS_MIE) |
            MSTATUS_MPIE;
        hart->pc = registers->mepc;
        shadow_stack_resume(&hart->engine->calls, hart->pc, 0);
        return NO_EXCEPTION;
    case WFI:
        hart->state = HART_SLEEPING;
        break;
    default:
        if (!access_csr(hart, instruction))
            return ILLEGAL_INSTRUCTION;
    }
    hart->pc += 4;
    return NO_EXCEPTION;
}

void hart_execute(Hart *hart, uint64_t cycles)
{
    hart->allowance = cycles;
    int exception = run_unicorn(hart, hart->pc);
    hart->pc = hart->address;
    if (hart->stop == STOP_DATA_TRIGGER)
        undo_access(hart);
    if (hart->stop == STOP_TRIGGER || hart->stop == STOP_DATA_TRIGGER)
        hart_halt(hart, CAUSE_TRIGGER);
    else if (hart->stop == STOP_SYSTEM)
        exception = execute_system(hart);

    if (exception == FETCH_FAULT) /* or time would stand still where mtvec points at nothing */
        engine_idle(hart->engine, MAX(hart->allowance, 1));
    if (exception != NO_EXCEPTION)
        hart_take_trap(hart, exception);
    if (hart->halts_after_instruction && hart->state != HART_HALTED)
        hart_halt(hart, CAUSE_TRIGGER);
    hart->halts_after_instruction = false;
}

static void load_program(Hart *hart, const uint32_t *words, unsigned count)
{
    uint8_t bytes[4 * (LONGEST_PROGRAM + 2)] = {0}; /* zeros are an illegal instruction */
    for (size_t i = 0; i < count; i++)
        store_le(bytes + 4 * i, 4, words[i]);
    if (hart_features(hart)->impebreak)
        store_le(bytes + 4 * (size_t)count, 4, EBREAK);

    uint64_t start = PROGRAM_BUFFER_ADDRESS;
    uint8_t *memory = bus_bytes(hart->bus, start, sizeof bytes);
    if (memcmp(memory, bytes, sizeof bytes) == 0)
        return;
    memcpy(memory, bytes, sizeof bytes);
    uc_ctl_remove_cache(hart->engine->unicorn, start, start + sizeof bytes);
}

bool hart_run_program(Hart *hart, const uint32_t *words, unsigned count)
{
    load_program(hart, words, count);
    hart->allowance = LONGEST_PROGRAM_RUN;
    for (hart->address = PROGRAM_BUFFER_ADDRESS;; hart->address += 4) {
        if (!is_system(engine_code(hart->engine, hart->address))) {
            run_unicorn(hart, hart->address);
            if (hart->stop != STOP_SYSTEM)
                return false;
        }
        uint32_t instruction = system_instruction(hart);
        if (instruction == EBREAK)
            return true;
        if (instruction != WFI && !access_csr(hart, instruction))
            return false;
    }
}
