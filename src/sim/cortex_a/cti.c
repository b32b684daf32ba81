/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cross-trigger interface, which is the only way to halt and restart an ARMv8 core. */
#include "sim/cortex_a/state.h"

enum {
    CONTROL = 0x000,
    INTACK = 0x010,
    APPPULSE = 0x01C,
    OUTEN = 0x0A0,
    TRIGOUTSTATUS = 0x134,
    GATE = 0x140,

    TRIGGER_HALT = 0,
    TRIGGER_RESTART = 1,
    CHANNELS = 0xF,
    EDECR_STEP = 1 << 2,
};

static void receive_events(CortexA *cpu, uint32_t channels)
{
    Cti *cti = &cpu->always_on.cti;
    if (!cti->control)
        return;
    cti->halt_asserted |= (channels & cti->out_enable[TRIGGER_HALT]) != 0;
    if (channels & cti->out_enable[TRIGGER_RESTART] && cpu->state == CORE_HALTED) {
        debug_leave(cpu);
        cpu->stepping = cpu->always_on.execution_control & EDECR_STEP;
    }
    /* The request is a level: unless it is acknowledged, a restarted core halts again. */
    if (cti->halt_asserted)
        debug_request_halt(cpu, ENTRY_REQUEST);
}

/* An open gate passes the event to every other core whose gate is open too. */
static void pulse(CortexA *cpu, uint32_t channels)
{
    const Cti *cti = &cpu->always_on.cti;
    const GPtrArray *cores = cpu->board->cores;
    for (unsigned i = 0; cti->control && i < cores->len; i++) {
        CortexA *other = cores->pdata[i];
        receive_events(other,
                       other == cpu ? channels : channels & cti->gate & other->always_on.cti.gate);
    }
}

static uint32_t *plain_register(Cti *cti, uint32_t offset)
{
    if (offset - OUTEN < 4 * CTI_TRIGGERS)
        return &cti->out_enable[(offset - OUTEN) / 4];
    return offset == CONTROL ? &cti->control : offset == GATE ? &cti->gate : NULL;
}

static uint32_t read_register(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    Cti *cti = self;
    const uint32_t *plain = plain_register(cti, offset);
    if (plain)
        return *plain;
    return offset == TRIGOUTSTATUS ? cti->halt_asserted : component_read(self, offset);
}

static void write_register(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    Cti *cti = self;
    CortexA *cpu = cti->component.cpu;
    uint32_t *plain = plain_register(cti, offset);
    if (!component_admits_write(self, offset, value, access))
        return;
    if (plain) {
        *plain = value & (offset == CONTROL ? 1 : CHANNELS);
    } else if (offset == APPPULSE) {
        pulse(cpu, value & CHANNELS);
    } else if (offset == INTACK && value & BIT(TRIGGER_HALT)) {
        cti->halt_asserted = false;
        cpu->debug.halts_at = NEVER;
    }
}

const Device cti_device = {.read = read_register, .write = write_register};
