/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The data watchpoint and trace unit (C1.8): PC samples, the cycle counter and watchpoints. */
#include "sim/cortex_m/state.h"
#include "sim/debug/coresight.h"

enum {
    DWT_CTRL = 0x00,
    DWT_CYCCNT = 0x04,
    DWT_PCSR = 0x1C,
    COMPARATORS = 0x20,
    COMPARATOR_SIZE = 0x10,
    DWT_COMP = 0x0,
    DWT_MASK = 0x4,
    DWT_FUNCTION = 0x8,
    DWT_LAR = 0xFB0,
};

enum {
    CTRL_CYCCNTENA = 1 << 0,
    CTRL_WRITABLE = 0x007F1FFF,
};

enum {
    FUNCTION = 0xF,
    FUNCTION_FETCH = 4,
    FUNCTION_READ = 5,
    FUNCTION_WRITE = 6,
    FUNCTION_READ_OR_WRITE = 7,
    FUNCTION_MATCHED = 1 << 24,
};

/* ARMv8-M matches other numbers, takes the size from here, and halts only if the action says so. */
enum {
    ARCHITECTURE_V8_DWT = 0x1A02,
    V8_FUNCTION_BITS = 0xC3F,
    V8_FETCH = 2,
    V8_READ_OR_WRITE = 4,
    V8_WRITE = 5,
    V8_READ = 6,
    V8_ACTION_DEBUG_EVENT = 1,
};

/* What STM32s read from a disabled unit. It passes for an address. */
#define DISABLED_JUNK UINT32_C(0x40000000)

static bool enabled(const CortexM *cpu)
{
    return cpu->debug.demcr & DEMCR_TRCENA;
}

void dwt_update_cyccnt(CortexM *cpu)
{
    DebugUnits *debug = &cpu->debug;
    uint64_t clocked = cpu->engine->cycles - cpu->gated_cycles;
    if (enabled(cpu) && debug->dwt_ctrl & CTRL_CYCCNTENA) {
        trace_count_cycles(cpu, clocked - debug->cyccnt_counted);
        debug->cyccnt += clocked - debug->cyccnt_counted;
    }
    debug->cyccnt_counted = clocked;
}

uint32_t dwt_ctrl(const CortexM *cpu)
{
    return cpu->model->watchpoints << 28 | cpu->debug.dwt_ctrl;
}

unsigned dwt_watchpoints_in_use(const CortexM *cpu)
{
    unsigned count = 0;
    for (unsigned i = 0; i < cpu->model->watchpoints; i++)
        count += (cpu->debug.watchpoints[i].function & FUNCTION) != 0;
    return count;
}

static bool watches(uint32_t function, WatchedAccess kind)
{
    if (kind == WATCH_FETCH)
        return function == FUNCTION_FETCH;
    return function == FUNCTION_READ_OR_WRITE ||
           function == (kind == WATCH_READ ? FUNCTION_READ : FUNCTION_WRITE);
}

static bool watches_v8(uint32_t function, WatchedAccess kind)
{
    unsigned match = function & FUNCTION;
    if (field(function, 5, 4) != V8_ACTION_DEBUG_EVENT)
        return false;
    if (kind == WATCH_FETCH)
        return match == V8_FETCH;
    return match == V8_READ_OR_WRITE || match == (kind == WATCH_READ ? V8_READ : V8_WRITE);
}

void dwt_observe(CortexM *cpu, WatchedAccess kind, uint32_t address, unsigned size)
{
    for (unsigned i = 0; enabled(cpu) && i < cpu->model->watchpoints; i++) {
        Watchpoint *watchpoint = &cpu->debug.watchpoints[i];
        uint32_t function = watchpoint->function;
        bool v8 = cpu->model->is_v8;
        uint32_t ignored = low_bits(UINT32_MAX, v8 ? field(function, 11, 10) : watchpoint->mask);
        uint32_t first = watchpoint->address & ~ignored, last = first | ignored;
        if ((v8 ? watches_v8(function, kind) : watches(function & FUNCTION, kind)) &&
            address <= last && address + size - 1 >= first) {
            watchpoint->function |= FUNCTION_MATCHED;
            halting_request(cpu, DFSR_DWTTRAP, 0);
        }
    }
}

static uint32_t sample_pc(CortexM *cpu, const Access *access)
{
    cpu->core.ledger->pc_samples++;
    if (access->size != 4 && access->by_debugger)
        breach(cpu->board->breaches, "DWT_PCSR was read by less than a word");

    PcsrKind kind = cpu->board->settings.pcsr;
    if (kind == PCSR_ABSENT)
        return 0;
    if (kind == PCSR_STUB || cpu->state == CORE_HALTED || cpu->state == CORE_IN_RESET ||
        cortex_m_hides(cpu, cpu->engine->last_address))
        return UINT32_MAX;
    return cpu->state == CORE_LOCKED_UP ? cpu->thumb.pc : cpu->engine->last_address;
}

static bool accessible(CortexM *cpu, uint32_t offset, const Access *access)
{
    if (!enabled(cpu) && access->by_debugger && !cpu->debug.firmware_cleared_trcena)
        breach(cpu->board->breaches, "DWT register 0x%02x was used without DEMCR.TRCENA", offset);
    return enabled(cpu);
}

static Watchpoint *watchpoint_at(CortexM *cpu, uint32_t offset)
{
    unsigned index = (offset - COMPARATORS) / COMPARATOR_SIZE;
    return index < cpu->model->watchpoints ? &cpu->debug.watchpoints[index] : NULL;
}

static uint32_t read_watchpoint(Watchpoint *watchpoint, uint32_t offset)
{
    uint32_t function = watchpoint->function;
    switch (offset) {
    case DWT_COMP:
        return watchpoint->address;
    case DWT_MASK:
        return watchpoint->mask;
    case DWT_FUNCTION:
        watchpoint->function &= ~FUNCTION_MATCHED;
        return function;
    default:
        return 0;
    }
}

static void write_watchpoint(const CortexM *cpu, Watchpoint *watchpoint, uint32_t offset,
                             uint32_t value)
{
    bool v8 = cpu->model->is_v8;
    if (offset == DWT_COMP)
        watchpoint->address = value;
    else if (offset == DWT_MASK && !v8)
        watchpoint->mask = field(value, 3, 0);
    else if (offset == DWT_FUNCTION)
        watchpoint->function = merge(watchpoint->function, value, v8 ? V8_FUNCTION_BITS : FUNCTION);
}

static uint32_t dwt_read(void *self, uint32_t offset, const Access *access)
{
    CortexM *cpu = self;
    if (offset >= DWT_LAR)
        return cortex_m_unit_id(cpu, ARCHITECTURE_V8_DWT, cpu->model->dwt_part, offset);
    if (!accessible(cpu, offset, access))
        return cpu->model->is_v8 && offset == DWT_PCSR ? UINT32_MAX : DISABLED_JUNK;
    if (offset == DWT_PCSR)
        return sample_pc(cpu, access);
    if (offset == DWT_CTRL)
        return dwt_ctrl(cpu);
    if (offset == DWT_CYCCNT) {
        dwt_update_cyccnt(cpu);
        return cpu->debug.cyccnt;
    }
    Watchpoint *watchpoint = watchpoint_at(cpu, offset);
    return watchpoint ? read_watchpoint(watchpoint, offset % COMPARATOR_SIZE) : 0;
}

static void dwt_write(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    CortexM *cpu = self;
    if (offset >= DWT_LAR || !accessible(cpu, offset, access))
        return;

    dwt_update_cyccnt(cpu);
    Watchpoint *watchpoint = watchpoint_at(cpu, offset);
    if (watchpoint) {
        write_watchpoint(cpu, watchpoint, offset % COMPARATOR_SIZE, value);
        cortex_m_rearm(cpu);
    } else if (offset == DWT_CTRL && cpu->model->is_v7) {
        cpu->debug.dwt_ctrl = trace_write_dwt_ctrl(cpu, value & CTRL_WRITABLE);
    } else if (offset == DWT_CYCCNT && cpu->model->is_v7) {
        cpu->debug.cyccnt = value;
    }
}

const Device dwt_device = {.read = dwt_read, .write = dwt_write};
