/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Into and out of Debug state, and the instructions that a debugger issues there. */
#include "base/bytes.h"
#include "sim/cortex_a/state.h"

enum {
    SCRATCH_SLOTS = 509, /* a prime, so that opcodes spread over them */
    SLOT_SIZE = 8,
};

bool debug_may_halt(const CortexA *cpu)
{
    return !(cpu->number == 0 && cpu->board->faults.halting_forbidden);
}

bool debug_events_halt(const CortexA *cpu)
{
    return cpu->debug.control & DSCR_HALTING_ENABLED && !cpu->debug.os_locked &&
           debug_may_halt(cpu);
}

void debug_request_halt(CortexA *cpu, Entry entry)
{
    if (cpu->debug.halts_at != NEVER || cpu->state == CORE_HALTED)
        return;
    cpu->debug.halts_at = cortex_a_now(cpu) + cpu->board->faults.halt_delay;
    cpu->debug.requested = entry;
}

void debug_enter(CortexA *cpu, Entry entry)
{
    engine_book_halt(cpu->engine, cpu->pc);
    cpu->set->read_context(cpu, cpu->context);
    cpu->set->enter_debug(cpu);
    cpu->state = CORE_HALTED;
    cpu->stepping = false;
    cpu->debug.entry = entry;
    cpu->debug.halts_at = NEVER;
    ledger_stop(cpu->core.ledger, cortex_a_now(cpu));
}

void debug_leave(CortexA *cpu)
{
    if (debug_is_busy(cpu))
        breach(cpu->board->breaches, "the core was restarted in the middle of an instruction");
    if (cpu->debug.errors)
        breach(cpu->board->breaches, "the core was restarted with a sticky error in DSCR");
    debug_finish_instruction(cpu);
    cpu->set->leave_debug(cpu);

    uint64_t context[CONTEXT_SIZE] = {0};
    cpu->set->read_context(cpu, context);
    cpu->altered_stops += memcmp(context, cpu->context, sizeof context) != 0;

    cpu->state = CORE_RUNNING;
    cpu->always_on.was_restarted = true;
    ledger_resume(cpu->core.ledger, cortex_a_now(cpu));
}

void debug_issue(CortexA *cpu, uint32_t opcode)
{
    cpu->debug.advanced = true;
    SimTime delay = cpu->board->faults.register_delay;
    cpu->debug.instruction = opcode;
    cpu->debug.completes_at = cpu->board->timeline.now + delay;
    if (delay == 0)
        debug_finish_instruction(cpu);
}

void debug_finish_instruction(CortexA *cpu)
{
    if (!debug_is_busy(cpu))
        return;
    cpu->debug.completes_at = NEVER;
    cpu->set->execute(cpu, cpu->debug.instruction);
}

/* Each opcode keeps a slot, because to translate it afresh takes Unicorn far longer than to run. */
uc_err debug_inject(CortexA *cpu, uint32_t opcode)
{
    unsigned offset = opcode % SCRATCH_SLOTS * SLOT_SIZE;
    uint8_t *slot = cpu->scratch + offset;
    cpu->injected_at = bus_region(cpu->bus, 0)->base + offset;
    if (load_le(slot, 4) != opcode) {
        store_le(slot, 4, opcode);
        store_le(slot + 4, 4, cpu->set->branch_to_self);
        uc_ctl_remove_cache(cpu->engine->unicorn, cpu->injected_at, cpu->injected_at + SLOT_SIZE);
    }
    uc_err result = engine_run(cpu->engine, cpu->injected_at);
    cpu->injected_at = 0;
    return cpu->engine->trap == NO_TRAP ? result : UC_ERR_INSN_INVALID;
}

uint32_t debug_receive(CortexA *cpu)
{
    uint32_t value = cpu->debug.rx_full ? cpu->debug.rx : POISON;
    cpu->debug.rx_full = false;
    return value;
}

void debug_transmit(CortexA *cpu, uint32_t value)
{
    cpu->debug.tx = cpu->debug.tx_full ? POISON : value;
    cpu->debug.tx_full = true;
}
