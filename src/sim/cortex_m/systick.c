/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system timer (B3.3). It counts the engine's cycles, so it stands still in a halt. */
#include "sim/cortex_m/state.h"

enum {
    SYST_CSR = 0x010,
    SYST_RVR = 0x014,
    SYST_CVR = 0x018,
};

enum {
    CSR_ENABLE = 1 << 0,
    CSR_TICKINT = 1 << 1,
    CSR_CLKSOURCE = 1 << 2, /* fixed: there is no reference clock */
    CSR_COUNTFLAG = 1 << 16,
};

#define CALIB_NOREF_AND_SKEW UINT32_C(0xC0000000)

static uint64_t cycles_to_zero(const System *system)
{
    if (!(system->systick_csr & CSR_ENABLE))
        return NEVER;
    if (system->systick_count > 0)
        return system->systick_count;
    return system->systick_reload > 0 ? system->systick_reload + 1 : NEVER;
}

void systick_update(CortexM *cpu)
{
    System *system = &cpu->system;
    uint64_t elapsed = cpu->engine->cycles - system->systick_counted;
    uint64_t remaining = cycles_to_zero(system);
    system->systick_counted = cpu->engine->cycles;
    if (elapsed == 0 || remaining == NEVER)
        return;
    if (elapsed < remaining) {
        system->systick_count = remaining - elapsed;
        return;
    }

    uint64_t period = system->systick_reload + 1;
    system->systick_count = (period - (elapsed - remaining) % period) % period;
    system->systick_csr |= CSR_COUNTFLAG;
    if (system->systick_csr & CSR_TICKINT)
        system->pending |= EXCEPTION_BIT(EXCEPTION_SYSTICK);
}

uint64_t systick_cycles_to_interrupt(const CortexM *cpu)
{
    return cpu->system.systick_csr & CSR_TICKINT ? cycles_to_zero(&cpu->system) : NEVER;
}

uint32_t systick_read(CortexM *cpu, uint32_t offset, const Access *access)
{
    System *system = &cpu->system;
    systick_update(cpu);
    uint32_t csr = system->systick_csr | CSR_CLKSOURCE;

    switch (offset) {
    case SYST_CSR:
        if (!access->by_debugger)
            system->systick_csr &= ~CSR_COUNTFLAG;
        return csr;
    case SYST_RVR:
        return system->systick_reload;
    case SYST_CVR:
        return system->systick_count;
    default:
        return CALIB_NOREF_AND_SKEW;
    }
}

void systick_write(CortexM *cpu, uint32_t offset, uint32_t value)
{
    System *system = &cpu->system;
    systick_update(cpu);
    if (offset == SYST_CSR) {
        system->systick_csr = merge(system->systick_csr, value, CSR_ENABLE | CSR_TICKINT);
    } else if (offset == SYST_RVR) {
        system->systick_reload = field(value, 23, 0);
    } else if (offset == SYST_CVR) {
        system->systick_count = 0;
        system->systick_csr &= ~CSR_COUNTFLAG;
    }
}
