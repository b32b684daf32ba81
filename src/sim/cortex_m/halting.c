/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halting debug: DHCSR, DCRSR, DCRDR and DEMCR (C1.6). */
#include "sim/cortex_m/state.h"

enum {
    DHCSR = 0xDF0,
    DCRSR = 0xDF4,
    DCRDR = 0xDF8,
    DEMCR = 0xDFC,
};

enum {
    DHCSR_KEY = 0xA05F,
    DHCSR_CONTROL = DHCSR_C_DEBUGEN | DHCSR_C_HALT | DHCSR_C_STEP | DHCSR_C_MASKINTS,
    DHCSR_S_REGRDY = 1 << 16,
    DHCSR_S_HALT = 1 << 17,
    DHCSR_S_SLEEP = 1 << 18,
    DHCSR_S_LOCKUP = 1 << 19,
    DHCSR_S_SDE = 1 << 20,
    DHCSR_S_RETIRE_ST = 1 << 24,
    DHCSR_S_RESET_ST = 1 << 25,
};

enum {
    DCRSR_WRITE = 1 << 16,
    DEMCR_V6_BITS = DEMCR_TRCENA | DEMCR_VC_HARDERR | DEMCR_VC_CORERESET,
    DEMCR_V7_BITS = 0x010F07F1,
};

bool halting_enabled(const CortexM *cpu)
{
    return cpu->debug.dhcsr & DHCSR_C_DEBUGEN;
}

void halting_enter(CortexM *cpu, uint32_t reasons)
{
    DebugUnits *debug = &cpu->debug;
    debug->dfsr |= reasons | debug->halt_reasons;
    debug->dhcsr |= DHCSR_C_HALT;
    debug->halt_reasons = 0;
    debug->halt_at = NEVER;
    cpu->state = CORE_HALTED;
    engine_book_halt(cpu->engine, cpu->thumb.pc);
    ledger_stop(cpu->core.ledger, cortex_m_clock(cpu) * cpu->period);
}

void halting_request(CortexM *cpu, uint32_t reasons, SimTime delay)
{
    DebugUnits *debug = &cpu->debug;
    if (!halting_enabled(cpu) || cpu->state == CORE_HALTED)
        return;
    debug->halt_reasons |= reasons;
    debug->halt_at = MIN(debug->halt_at, cortex_m_clock(cpu) + delay / cpu->period);
    thumb_pause(&cpu->thumb);
}

/* Leaves debug state, or calls off a halt that has not happened yet. */
static void release(CortexM *cpu)
{
    DebugUnits *debug = &cpu->debug;
    debug->halt_reasons &= halting_enabled(cpu) ? ~(uint32_t)DFSR_HALTED : 0;
    if (!debug->halt_reasons)
        debug->halt_at = NEVER;
    debug->transferring = false;
    debug->register_ready = true;

    if (cpu->state == CORE_HALTED) {
        cpu->state = CORE_RUNNING;
        ledger_resume(cpu->core.ledger, cortex_m_clock(cpu) * cpu->period);
    }
}

void halting_note_reset(CortexM *cpu)
{
    cpu->debug.dhcsr &= ~DHCSR_C_HALT;
    cpu->debug.halt_reasons = 0;
    cpu->debug.was_reset = true;
    release(cpu);
}

/* Until a transfer has ended, DCRDR keeps its old value. */
static void finish_transfer(CortexM *cpu)
{
    DebugUnits *debug = &cpu->debug;
    if (!debug->transferring || cpu->board->timeline.now < debug->transfer_ends)
        return;
    debug->transferring = false;
    debug->register_ready = true;

    unsigned number = field(debug->dcrsr, 6, 0);
    bool write = debug->dcrsr & DCRSR_WRITE;
    if (!register_exists(cpu, number)) {
        breach(cpu->board->breaches, "DCRSR selected register %u, which the core lacks", number);
        debug->dcrdr = POISON;
    } else if (write) {
        register_write(cpu, number, debug->dcrdr);
    } else {
        debug->dcrdr = register_read(cpu, number);
    }
}

static void write_dcrsr(CortexM *cpu, uint32_t value)
{
    DebugUnits *debug = &cpu->debug;
    debug->register_ready = false;
    if (cpu->state == CORE_HALTED) {
        debug->dcrsr = value;
        debug->transferring = true;
        debug->transfer_ends = cpu->board->timeline.now + cpu->board->faults.register_delay;
        finish_transfer(cpu);
    } else if (!(debug->dhcsr & DHCSR_C_HALT) && !debug->was_reset) {
        /* A host may bet on a halt that it has asked for, and cannot foresee a reset. */
        breach(cpu->board->breaches, "DCRSR was written while the core was running");
    }
}

static void write_dhcsr(CortexM *cpu, uint32_t value)
{
    DebugUnits *debug = &cpu->debug;
    if (field(value, 31, 16) != DHCSR_KEY) {
        breach(cpu->board->breaches, "DHCSR was written without its key");
        return;
    }

    uint32_t control = value & DHCSR_C_DEBUGEN ? value & DHCSR_CONTROL : 0;
    bool stays_halted = cpu->state == CORE_HALTED && control & DHCSR_C_HALT;
    if (control && (control ^ debug->dhcsr) & DHCSR_C_MASKINTS && !stays_halted &&
        !debug->was_reset)
        breach(cpu->board->breaches, "C_MASKINTS changed, but the core was not kept halted");

    /* Erratum 702596. */
    if (cpu->model->is_m7 && control & ~debug->dhcsr & DHCSR_C_MASKINTS)
        debug->unmaskable = cpu->system.pending;
    debug->dhcsr = control;
    if (control & DHCSR_C_HALT)
        halting_request(cpu, DFSR_HALTED, cpu->period + cpu->board->faults.halt_delay);
    else
        release(cpu);
}

static void write_demcr(CortexM *cpu, uint32_t value, const Access *access)
{
    dwt_update_cyccnt(cpu);
    cpu->debug.demcr = value & (cpu->model->is_v7 ? DEMCR_V7_BITS : DEMCR_V6_BITS);
    if (!access->by_debugger && !(value & DEMCR_TRCENA))
        cpu->debug.firmware_cleared_trcena = true;
}

static uint64_t instructions_retired(const CortexM *cpu)
{
    return cpu->engine->cycles - cpu->idle_cycles;
}

uint32_t halting_dhcsr(const CortexM *cpu)
{
    static const uint32_t state_bits[] = {
        [CORE_SLEEPING] = DHCSR_S_SLEEP,
        [CORE_HALTED] = DHCSR_S_HALT,
        [CORE_IN_RESET] = DHCSR_S_RESET_ST,
        [CORE_LOCKED_UP] = DHCSR_S_LOCKUP,
    };
    const DebugUnits *debug = &cpu->debug;
    return debug->dhcsr | state_bits[cpu->state] | (debug->register_ready ? DHCSR_S_REGRDY : 0) |
           (debug->was_reset ? DHCSR_S_RESET_ST : 0) |
           (cpu->model->is_v8 && !cpu->wiring.denies_secure_debug ? DHCSR_S_SDE : 0) |
           (instructions_retired(cpu) != debug->retired_when_read ? DHCSR_S_RETIRE_ST : 0);
}

static uint32_t read_dhcsr(CortexM *cpu)
{
    uint32_t value = halting_dhcsr(cpu);
    cpu->debug.was_reset = cpu->state == CORE_IN_RESET;
    cpu->debug.retired_when_read = instructions_retired(cpu);
    return value;
}

uint32_t halting_read(CortexM *cpu, uint32_t offset)
{
    finish_transfer(cpu);
    switch (offset) {
    case DHCSR:
        return read_dhcsr(cpu);
    case DCRDR:
        return cpu->debug.dcrdr;
    case DEMCR:
        return cpu->debug.demcr;
    default:
        return POISON;
    }
}

void halting_write(CortexM *cpu, uint32_t offset, uint32_t value, const Access *access)
{
    finish_transfer(cpu);
    if (offset == DCRDR)
        cpu->debug.dcrdr = merge(cpu->debug.dcrdr, value, access_lanes(access));
    else if (access->size != 4 && access->by_debugger)
        breach(cpu->board->breaches, "a debug register was written by less than a word");
    else if (offset == DEMCR)
        write_demcr(cpu, value, access);
    else if (offset == DHCSR && access->by_debugger)
        write_dhcsr(cpu, value);
    else if (access->by_debugger)
        write_dcrsr(cpu, value);
}
