/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The external debug registers of ARMv7-A and ARMv7-R (chapters C8 and C11 of the manual). */
#include "sim/cortex_a/state.h"

enum {
    DIDR = 0x000,
    VCR = 0x01C,
    BVR = 0x100,
    BCR = 0x140,
    WVR = 0x180,
    WCR = 0x1C0,
    COMPARATORS_END = 0x200,
    OSLSR = 0x304,
};

enum {
    HALTED = 1 << 0,
    RESTARTED = 1 << 1,
    ITR_ENABLED = 1 << 13,
    INSTRUCTION_COMPLETE = 1 << 24,
    TX_FULL_LATCHED = 1 << 26,
    RX_FULL_LATCHED = 1 << 27,
    DSCR_WRITABLE = 0x0030FC00,

    DRCR_HALT = 1 << 0,
    DRCR_RESTART = 1 << 1,
    DRCR_CLEAR_ERRORS = 1 << 2,
    DRCR_CLEAR_ADVANCED = 1 << 3,
};

#define OS_LOCK_KEY UINT32_C(0xC5ACCE55)

typedef enum {
    NON_BLOCKING,
    STALL,
    FAST,
} AccessMode;

static AccessMode access_mode(const CortexA *cpu)
{
    return cpu->debug.errors & V7_ABORTED ? NON_BLOCKING : field(cpu->debug.control, 21, 20);
}

static uint32_t read_didr(const CortexA *cpu)
{
    return (WATCHPOINTS - 1) << 28 | (BREAKPOINTS - 1) << 24 | 1 << 20 | cpu->model->version << 16 |
           (cpu->model->version == DEBUG_V7_1 ? BIT(15) : 0) |
           (sample_places(cpu) & SAMPLE_REGISTER_33 ? BIT(13) : 0);
}

static void latch_flags(CortexA *cpu)
{
    CoreDomain *debug = &cpu->debug;
    debug->latched = (debug_is_busy(cpu) ? 0 : INSTRUCTION_COMPLETE) |
                     (debug->tx_full ? TX_FULL_LATCHED : 0) |
                     (debug->rx_full ? RX_FULL_LATCHED : 0);
}

static uint32_t read_dscr(CortexA *cpu)
{
    static const uint8_t methods_of_entry[] = {
        [ENTRY_REQUEST] = 0,  [ENTRY_BREAKPOINT] = 1,   [ENTRY_INSTRUCTION] = 3,
        [ENTRY_EXTERNAL] = 4, [ENTRY_VECTOR_CATCH] = 5, [ENTRY_WATCHPOINT] = 10,
    };
    const CoreDomain *debug = &cpu->debug;
    latch_flags(cpu);
    return (cpu->state == CORE_HALTED ? HALTED : 0) | RESTARTED |
           methods_of_entry[debug->entry] << 2 | debug->errors | debug->control | debug->latched |
           debug->advanced << 25 | debug->tx_full << 29 | debug->rx_full << 30;
}

static void write_dscr(CortexA *cpu, uint32_t value)
{
    if (value & ~cpu->debug.control & ITR_ENABLED && cpu->state != CORE_HALTED)
        breach(cpu->board->breaches, "DBGDSCR.ITRen was set outside Debug state");
    if (access_mode(cpu) != NON_BLOCKING) /* the other modes have no use for stale flags */
        latch_flags(cpu);
    cpu->debug.control = value & DSCR_WRITABLE;
}

static void issue(CortexA *cpu, uint32_t opcode)
{
    if (cpu->state != CORE_HALTED || !(cpu->debug.control & ITR_ENABLED)) {
        breach(cpu->board->breaches, "an instruction was issued without Debug state and ITRen");
        return;
    }
    cpu->debug.latched &= ~INSTRUCTION_COMPLETE;
    debug_issue(cpu, opcode);
}

/* Returns the mode, which an instruction that aborts meanwhile changes. */
static AccessMode stall(CortexA *cpu)
{
    if (access_mode(cpu) != NON_BLOCKING)
        debug_finish_instruction(cpu);
    return access_mode(cpu);
}

static void write_itr(CortexA *cpu, uint32_t opcode)
{
    AccessMode mode = stall(cpu);
    if (mode == FAST)
        cpu->debug.instruction = opcode;
    else if (mode == STALL ||
             (cpu->debug.latched & INSTRUCTION_COMPLETE && !(cpu->debug.errors & V7_ABORTED)))
        issue(cpu, opcode);
}

static uint32_t read_dtrtx(CortexA *cpu)
{
    CoreDomain *debug = &cpu->debug;
    AccessMode mode = stall(cpu);
    if (mode == NON_BLOCKING && !(debug->latched & TX_FULL_LATCHED))
        return POISON;
    if (!debug->tx_full)
        breach(cpu->board->breaches, "a read of DBGDTRTX would stall for ever");
    uint32_t value = debug->tx;
    debug->tx_full = false;
    debug->latched &= ~TX_FULL_LATCHED;
    if (mode == FAST)
        issue(cpu, debug->instruction);
    return value;
}

static void write_dtrrx(CortexA *cpu, uint32_t value)
{
    CoreDomain *debug = &cpu->debug;
    AccessMode mode = stall(cpu);
    if (mode == NON_BLOCKING && debug->latched & RX_FULL_LATCHED)
        return;
    if (debug->rx_full)
        breach(cpu->board->breaches, "a write to DBGDTRRX would stall for ever");
    debug->rx = value;
    debug->rx_full = true;
    debug->latched |= RX_FULL_LATCHED;
    if (mode == FAST)
        issue(cpu, debug->instruction);
}

static void write_drcr(CortexA *cpu, uint32_t value)
{
    if (value & DRCR_CLEAR_ERRORS)
        cpu->debug.errors = 0;
    if (value & DRCR_CLEAR_ADVANCED)
        cpu->debug.advanced = false;
    if (value & DRCR_RESTART && cpu->state == CORE_HALTED) {
        if (cpu->debug.control & ITR_ENABLED)
            breach(cpu->board->breaches, "the core was restarted with DBGDSCR.ITRen set");
        debug_leave(cpu);
    }
    if (value & DRCR_HALT)
        debug_request_halt(cpu, ENTRY_REQUEST);
}

static uint32_t read_sample(CortexA *cpu, SamplePlaces place)
{
    if (!(sample_places(cpu) & place))
        return POISON;
    if (!sample_is_available(cpu))
        return NO_SAMPLE;
    uint32_t address = cpu->engine->last_address;
    switch (cpu->model->sample_value) {
    case SAMPLE_OFFSET:
        return cpu->last_in_thumb ? (address + 4) | 1 : address + 8;
    case SAMPLE_BRANCH_TARGET:
        return cpu->branch_target & ~2U;
    default:
        return address | cpu->last_in_thumb;
    }
}

static Comparator *comparator_at(CortexA *cpu, uint32_t offset)
{
    unsigned index = field(offset, 5, 2);
    if (offset >= BVR && offset < WVR && index < BREAKPOINTS)
        return &cpu->debug.breakpoints[index];
    if (offset >= WVR && offset < COMPARATORS_END && index < WATCHPOINTS)
        return &cpu->debug.watchpoints[index];
    return NULL;
}

static bool is_control(uint32_t offset)
{
    return offset >= WCR || (offset >= BCR && offset < WVR);
}

static uint32_t read_register(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    CortexA *cpu = ((Component *)self)->cpu;
    bool has_devid = cpu->model->version == DEBUG_V7_1;
    const Comparator *comparator = comparator_at(cpu, offset);
    if (comparator)
        return is_control(offset) ? comparator->control : comparator->value;
    switch (offset) {
    case DIDR:
        return read_didr(cpu);
    case VCR:
        return cpu->debug.vector_catch;
    case DTRRX:
        return cpu->debug.rx;
    case ITR:
        return read_sample(cpu, SAMPLE_REGISTER_33);
    case DSCR:
        return read_dscr(cpu);
    case DTRTX:
        return read_dtrtx(cpu);
    case PCSR:
        return read_sample(cpu, SAMPLE_REGISTER_40);
    case OSLSR:
        return has_devid ? BIT(3) | cpu->debug.os_locked << 1 : 0;
    case PRCR:
        return cpu->always_on.power_control;
    case PRSR:
        return power_read_status(cpu);
    case MIDR:
        return cpu->model->midr;
    case DEVID:
        return !has_devid                                ? POISON
               : sample_places(cpu) & SAMPLE_REGISTER_40 ? 0x01110F13
                                                         : 0x01110F10;
    case DEVID1:
        return !has_devid ? POISON : cpu->model->sample_value != SAMPLE_OFFSET;
    default:
        return component_read(self, offset);
    }
}

static void write_register(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    CortexA *cpu = ((Component *)self)->cpu;
    Comparator *comparator = comparator_at(cpu, offset);
    if (!component_admits_write(self, offset, value, access))
        return;
    if (comparator && is_control(offset))
        comparator->control = value;
    else if (comparator)
        comparator->value = value;
    else if (offset == VCR)
        cpu->debug.vector_catch = value;
    else if (offset == DTRRX)
        write_dtrrx(cpu, value);
    else if (offset == ITR)
        write_itr(cpu, value);
    else if (offset == DSCR)
        write_dscr(cpu, value);
    else if (offset == DRCR)
        write_drcr(cpu, value);
    else if (offset == OSLAR)
        cpu->debug.os_locked = cpu->model->version == DEBUG_V7_1 && value == OS_LOCK_KEY;
    else if (offset == PRCR)
        power_write_control(cpu, value);
}

static bool refuses(void *self, uint32_t offset)
{
    const CortexA *cpu = ((Component *)self)->cpu;
    if (offset == DIDR || offset == DRCR || offset >= PRCR)
        return false;
    if (cpu->state == CORE_OFF)
        return true;
    /* Before v7.1 the debugger must first have seen, in DBGPRSR, that the power was off. */
    return offset < OSLAR &&
           (cpu->model->version == DEBUG_V7_1 ? cpu->debug.os_locked : cpu->always_on.was_off);
}

const Device debug_v7_device = {.read = read_register, .write = write_register, .refuses = refuses};
