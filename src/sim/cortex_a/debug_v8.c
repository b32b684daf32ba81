/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The external debug registers of ARMv8-A, and the PMU's PC samples (part H of the manual). */
#include "sim/cortex_a/state.h"

enum {
    EDECR = 0x024,
    EDWAR_LOW = 0x030,
    EDWAR_HIGH = 0x034,
    EDPCSR_HIGH = 0x0AC,
    BREAKPOINT_REGISTERS = 0x400,
    WATCHPOINT_REGISTERS = 0x800,
    EDPFR = 0xD20,
    EDDFR = 0xD28,

    PMPCSR_LOW = 0x200,
    PMPCSR_HIGH = 0x204,
};

enum {
    STATUS_RUNNING = 0x02,
    AT_EL1_IN_AARCH64 = 1 << 8 | 0xF << 10,
    NON_SECURE = 1 << 18,
    MEMORY_ACCESS = 1 << 20,
    ITR_EMPTY = 1 << 24,
    TX_UNDERRUN = 1 << 26,
    RX_OVERRUN = 1 << 27,
    ITR_OVERRUN = 1 << 28,
    EDSCR_WRITABLE = DSCR_HALTING_ENABLED | 0xF << 20,
    EDRCR_CLEAR_ERRORS = 1 << 2,
    EDRCR_CLEAR_ADVANCED = 1 << 3,
};

/* What memory access mode issues. */
#define LOAD_W1 UINT32_C(0xB8404401)
#define TRANSMIT_W1 UINT32_C(0xD5130501)
#define RECEIVE_W1 UINT32_C(0xD5330501)
#define STORE_W1 UINT32_C(0xB8004401)

static uint32_t read_edscr(const CortexA *cpu)
{
    static const uint8_t statuses[] = {
        [ENTRY_BREAKPOINT] = 0x07,  [ENTRY_REQUEST] = 0x13,      [ENTRY_EXTERNAL] = 0x13,
        [ENTRY_STEP] = 0x1B,        [ENTRY_VECTOR_CATCH] = 0x27, [ENTRY_WATCHPOINT] = 0x2B,
        [ENTRY_INSTRUCTION] = 0x2F,
    };
    const CoreDomain *debug = &cpu->debug;
    uint32_t value = debug->control | debug->errors | debug->advanced << 25 | debug->tx_full << 29 |
                     debug->rx_full << 30;
    if (cpu->state != CORE_HALTED)
        return value | STATUS_RUNNING;
    return value | statuses[debug->entry] | AT_EL1_IN_AARCH64 | NON_SECURE |
           (debug_is_busy(cpu) ? 0 : ITR_EMPTY);
}

static bool accesses_memory(const CortexA *cpu)
{
    return cpu->state == CORE_HALTED && cpu->debug.control & MEMORY_ACCESS;
}

/* Once the error flag is set, the channel and EDITR ignore the debugger. */
static bool flow_is_broken(CortexA *cpu, bool overrun, uint32_t flag)
{
    if (overrun && !(cpu->debug.errors & V8_ERROR))
        cpu->debug.errors |= V8_ERROR | flag;
    return cpu->debug.errors & V8_ERROR;
}

static void write_edrcr(CortexA *cpu, uint32_t value)
{
    if (value & EDRCR_CLEAR_ERRORS)
        cpu->debug.errors = 0;
    if (value & EDRCR_CLEAR_ADVANCED)
        cpu->debug.advanced = false;
}

static void write_editr(CortexA *cpu, uint32_t opcode)
{
    if (cpu->state == CORE_HALTED &&
        !flow_is_broken(cpu, debug_is_busy(cpu) || accesses_memory(cpu), ITR_OVERRUN))
        debug_issue(cpu, opcode);
}

static uint32_t read_dtrtx(CortexA *cpu)
{
    bool underrun = !cpu->debug.tx_full || (accesses_memory(cpu) && debug_is_busy(cpu));
    uint32_t value = underrun ? POISON : cpu->debug.tx;
    if (flow_is_broken(cpu, underrun, TX_UNDERRUN))
        return value;
    cpu->debug.tx_full = false;
    if (accesses_memory(cpu)) {
        cpu->set->execute(cpu, LOAD_W1);
        if (!cpu->debug.errors)
            debug_issue(cpu, TRANSMIT_W1);
    }
    return value;
}

static void write_dtrrx(CortexA *cpu, uint32_t value)
{
    bool overrun = cpu->debug.rx_full || (accesses_memory(cpu) && debug_is_busy(cpu));
    if (flow_is_broken(cpu, overrun, RX_OVERRUN))
        return;
    cpu->debug.rx = value;
    cpu->debug.rx_full = true;
    if (accesses_memory(cpu)) {
        cpu->set->execute(cpu, RECEIVE_W1);
        debug_issue(cpu, STORE_W1);
    }
}

/* The read latches the high word, unless the software lock is in the way. */
static uint32_t read_sample(const Component *component, SamplePlaces place, const Access *access)
{
    enum {
        ADDRESS_BITS = 0x00FFFFFF,
        AT_EL1 = 1 << 29,
    };
    CortexA *cpu = component->cpu;
    if (!(sample_places(cpu) & place))
        return 0;
    bool available = sample_is_available(cpu);
    uint32_t high = cpu->engine->last_address >> 32;
    if (place == SAMPLE_IN_PMU)
        high = BIT(31) | AT_EL1 | (high & ADDRESS_BITS);
    if (!component_is_locked_for(component, access))
        cpu->debug.sample_high = available ? high : POISON;
    return available ? (uint32_t)cpu->engine->last_address : NO_SAMPLE;
}

static Comparator *comparator_at(CortexA *cpu, uint32_t offset)
{
    unsigned index = field(offset, 7, 4);
    if (offset - BREAKPOINT_REGISTERS < 16 * BREAKPOINTS)
        return &cpu->debug.breakpoints[index];
    return offset - WATCHPOINT_REGISTERS < 16 * WATCHPOINTS ? &cpu->debug.watchpoints[index] : NULL;
}

static uint32_t read_register(void *self, uint32_t offset, const Access *access)
{
    CortexA *cpu = ((Component *)self)->cpu;
    bool has_edpcsr = sample_places(cpu) & SAMPLE_REGISTER_40;
    const Comparator *comparator = comparator_at(cpu, offset);
    if (comparator)
        return offset & 8 ? comparator->control : comparator->value >> 8 * (offset & 4);
    switch (offset) {
    case EDECR:
        return cpu->always_on.execution_control;
    case EDWAR_LOW:
    case EDWAR_HIGH:
        return cpu->debug.watch_address >> 8 * (offset & 4);
    case DTRRX:
        return cpu->debug.rx;
    case DSCR:
        return read_edscr(cpu);
    case DTRTX:
        return read_dtrtx(cpu);
    case PCSR:
        return read_sample(self, SAMPLE_REGISTER_40, access);
    case EDPCSR_HIGH:
        return has_edpcsr ? cpu->debug.sample_high : 0;
    case PRCR:
        return cpu->always_on.power_control;
    case PRSR:
        return power_read_status(cpu);
    case MIDR:
        return cpu->model->midr;
    case EDPFR:
        return 0x11; /* EL0 and EL1, in AArch64 only */
    case EDDFR:
        return 1 << 28 | (WATCHPOINTS - 1) << 20 | (BREAKPOINTS - 1) << 12 | 1 << 8 | DEBUG_V8;
    case DEVID:
        return has_edpcsr ? 3 : 0;
    case DEVID1:
        return has_edpcsr ? 2 : 0;
    default:
        return component_read(self, offset);
    }
}

static void write_comparator(Comparator *comparator, uint32_t offset, uint32_t value)
{
    if (offset % 16 == 8)
        comparator->control = value;
    else if (offset % 16 == 4)
        comparator->value = (uint64_t)value << 32 | (uint32_t)comparator->value;
    else if (offset % 16 == 0)
        comparator->value = comparator->value >> 32 << 32 | value;
}

static void write_register(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    CortexA *cpu = ((Component *)self)->cpu;
    Comparator *comparator = comparator_at(cpu, offset);
    if (!component_admits_write(self, offset, value, access))
        return;
    if (comparator)
        write_comparator(comparator, offset, value);
    else if (offset == EDECR)
        cpu->always_on.execution_control = value & 7;
    else if (offset == DTRRX)
        write_dtrrx(cpu, value);
    else if (offset == ITR)
        write_editr(cpu, value);
    else if (offset == DSCR)
        cpu->debug.control = value & EDSCR_WRITABLE;
    else if (offset == DTRTX && !(cpu->debug.errors & V8_ERROR))
        cpu->debug.tx = value;
    else if (offset == DRCR)
        write_edrcr(cpu, value);
    else if (offset == OSLAR)
        cpu->debug.os_locked = value & 1;
    else if (offset == PRCR)
        power_write_control(cpu, value);
}

static bool refuses(void *self, uint32_t offset)
{
    const CortexA *cpu = ((Component *)self)->cpu;
    if (offset == EDECR || offset == PRCR || offset == PRSR || offset >= MANAGEMENT)
        return false;
    return cpu->state == CORE_OFF || (cpu->debug.os_locked && offset != OSLAR && offset < MIDR);
}

const Device debug_v8_device = {.read = read_register, .write = write_register, .refuses = refuses};

static uint32_t read_pmu(void *self, uint32_t offset, const Access *access)
{
    const CortexA *cpu = ((Component *)self)->cpu;
    bool has_samples = sample_places(cpu) & SAMPLE_IN_PMU;
    if (offset == PMPCSR_LOW)
        return read_sample(self, SAMPLE_IN_PMU, access);
    if (offset == PMPCSR_HIGH)
        return has_samples ? cpu->debug.sample_high : 0;
    return offset == DEVID ? has_samples : component_read(self, offset);
}

static void write_pmu(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    component_admits_write(self, offset, value, access);
}

static bool pmu_refuses(void *self, uint32_t offset)
{
    const CortexA *cpu = ((Component *)self)->cpu;
    return offset < MANAGEMENT && (cpu->state == CORE_OFF || cpu->debug.os_locked);
}

const Device pmu_device = {.read = read_pmu, .write = write_pmu, .refuses = pmu_refuses};
