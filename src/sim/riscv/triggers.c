/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Address triggers: mcontrol under version 0.13, mcontrol6 under 1.0. */
#include "sim/riscv/hart.h"

enum {
    EVENTS = ON_LOAD | ON_STORE | ON_EXECUTE,
    IN_MACHINE_MODE = BIT(6),
    MATCH_NAPOT = BIT(7),
    ENTERS_DEBUG_MODE = BIT(12),
    TIMING_AFTER = BIT(18),
    WIDEST_NAPOT_BITS = 12,
};

static uint64_t dmode(const Hart *hart)
{
    return UINT64_C(1) << (hart->xlen - 5);
}

static uint64_t hit(const Hart *hart)
{
    const RiscvFeatures *features = hart_features(hart);
    return features->v1 ? BIT(22) | (features->late_triggers ? BIT(25) : 0) : BIT(20);
}

static uint64_t type(const Hart *hart)
{
    return hart_features(hart)->v1 ? 6 : 2;
}

static unsigned events_of(const Trigger *trigger)
{
    bool live = trigger->control & IN_MACHINE_MODE && trigger->control & ENTERS_DEBUG_MODE;
    return live ? trigger->control & EVENTS : 0;
}

uint64_t trigger_read_control(const Hart *hart)
{
    uint64_t maskmax = hart_features(hart)->v1 ? 0 : WIDEST_NAPOT_BITS;
    bool timing = hart_features(hart)->late_triggers && !hart_features(hart)->v1;
    return type(hart) << (hart->xlen - 4) | (timing ? TIMING_AFTER : 0) |
           maskmax << (hart->xlen - 11) | hart->registers.triggers[hart->registers.tselect].control;
}

void trigger_write_control(Hart *hart, uint64_t value)
{
    HartRegisters *registers = &hart->registers;
    Trigger *trigger = &registers->triggers[registers->tselect];
    if (hart->state != HART_HALTED && (trigger->control | value) & dmode(hart))
        return;
    uint64_t writable = dmode(hart) | hit(hart) | EVENTS | IN_MACHINE_MODE | MATCH_NAPOT;
    if (value & dmode(hart))
        writable |= ENTERS_DEBUG_MODE;
    trigger->control = value >> (hart->xlen - 4) == type(hart) ? value & writable : 0;

    registers->armed = 0;
    for (unsigned i = 0; i < MOST_TRIGGERS; i++)
        registers->armed |= events_of(&registers->triggers[i]);
}

/* Only the lowest address of an access is compared, which is all that the specification asks. */
bool trigger_fires(Hart *hart, TriggerEvent event, uint64_t address)
{
    for (unsigned i = 0; hart->state != HART_HALTED && i < MOST_TRIGGERS; i++) {
        Trigger *trigger = &hart->registers.triggers[i];
        uint64_t ignored =
            trigger->control & MATCH_NAPOT ? trigger->address ^ (trigger->address + 1) : 0;
        if (events_of(trigger) & event && !((address ^ trigger->address) & ~ignored)) {
            trigger->control |= hit(hart);
            hart->halts_after_instruction = hart_features(hart)->late_triggers;
            return !hart->halts_after_instruction;
        }
    }
    return false;
}

unsigned triggers_in_use(const Hart *hart, unsigned events)
{
    unsigned count = 0;
    for (unsigned i = 0; i < MOST_TRIGGERS; i++)
        count += (events_of(&hart->registers.triggers[i]) & events) != 0;
    return count;
}
