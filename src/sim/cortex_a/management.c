/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Identification, the software lock, authentication and power. */
#include "sim/cortex_a/state.h"
#include "sim/debug/coresight.h"

enum {
    DEVAFF0 = 0xFA8,
    LAR = 0xFB0,
    LSR = 0xFB4,
    AUTHSTATUS = 0xFB8,
    DEVTYPE = 0xFCC,
};

#define LOCK_KEY UINT32_C(0xC5ACCE55)

enum {
    LSR_IMPLEMENTED = 1 << 0,
    LSR_LOCKED = 1 << 1,
    AUTH_ALL_ENABLED = 0xFF,
    AUTH_NONE_ENABLED = 0xAA,
    PRCR_WARM_RESET = 1 << 1,
    PRCR_KEPT = 1 << 0 | 1 << 3,
};

static bool sampling_is_forbidden(const CortexA *cpu)
{
    return cpu->number == 0 && cpu->board->faults.sampling_forbidden;
}

uint32_t component_read(const Component *component, uint32_t offset)
{
    const CortexA *cpu = component->cpu;
    switch (offset) {
    case DEVAFF0:
        return cpu->model->version == DEBUG_V8 ? BIT(31) | cpu->number : 0;
    case LSR:
        if (cpu->wiring.debug_base & BIT(31))
            return 0;
        return LSR_IMPLEMENTED | (component->locked ? LSR_LOCKED : 0);
    case AUTHSTATUS:
        return sampling_is_forbidden(cpu) ? AUTH_NONE_ENABLED : AUTH_ALL_ENABLED;
    case DEVTYPE:
        return component->device_type;
    default:
        return offset < COMPONENT_ID_OFFSET
                   ? 0
                   : component_id(CLASS_CORESIGHT, field(cpu->model->midr, 15, 4), offset);
    }
}

/* Address bit 31 marks an access as the external debugger's, which the lock lets through. */
bool component_is_locked_for(const Component *component, const Access *access)
{
    return component->locked && !(access->address & BIT(31));
}

bool component_admits_write(Component *component, uint32_t offset, uint32_t value,
                            const Access *access)
{
    if (offset == LAR && !(access->address & BIT(31)))
        component->locked = value != LOCK_KEY;
    return offset != LAR && !component_is_locked_for(component, access);
}

uint32_t power_read_status(CortexA *cpu)
{
    DebugDomain *domain = &cpu->always_on;
    DebugVersion version = cpu->model->version;
    if (cpu->state == CORE_OFF) /* the other bits are unknown */
        return merge(POISON, BIT(1), BIT(0) | BIT(1));

    bool in_reset = cpu->state == CORE_IN_RESET;
    uint32_t status = BIT(0) | domain->was_off << 1 | in_reset << 2 | domain->was_reset << 3;
    if (version >= DEBUG_V7_1)
        status |= (cpu->state == CORE_HALTED) << 4 | cpu->debug.os_locked << 5;
    if (version == DEBUG_V8)
        status |= domain->was_restarted << 11;
    domain->was_off = domain->was_restarted = false;
    domain->was_reset = in_reset;
    return status;
}

void power_write_control(CortexA *cpu, uint32_t value)
{
    cpu->always_on.power_control = value & PRCR_KEPT;
    if (value & PRCR_WARM_RESET)
        cortex_a_warm_reset(cpu);
}

SamplePlaces sample_places(const CortexA *cpu)
{
    return cpu->board->settings.pcsr == PCSR_ABSENT ? 0 : cpu->model->sample_places;
}

bool sample_is_available(CortexA *cpu)
{
    cpu->core.ledger->pc_samples++;
    return cpu->state != CORE_HALTED && cpu->state != CORE_IN_RESET &&
           !sampling_is_forbidden(cpu) && cpu->board->settings.pcsr != PCSR_STUB;
}
