/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions by which firmware calls for the debugger. ARMv7 asks for semihosting with a
 * supervisor call, which halts the core only at the vector. That exception is undone here, so that
 * the rest of the program sees a halt on the instruction, as on every other core.
 */
#include "target/cortex_a/core.h"

#define ARM_SVC_REQUEST 0xEF123456u
#define THUMB_SVC_REQUEST 0xDFABu

enum {
    REGISTER_LINK = 14,
    MODE_SUPERVISOR = 0x13,
    VECTOR_TABLE_ALIGNMENT = 32,
    SVC_VECTOR = 8,
};

static bool catches_svc(const CortexA *core)
{
    return core->catching_traps && core->architecture->arm_svc_catch;
}

bool cortex_a_catch_traps(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    core->catching_traps = true;
    return cortex_a_start_debugging(target, error) &&
           (!catches_svc(core) || core->architecture->arm_svc_catch(core, error));
}

/* `catching_traps` stays set: a call may have been caught already, and has yet to be passed on. */
void cortex_a_stop_catching_traps(Target *target)
{
    g_autoptr(GError) error = NULL;
    if (!cortex_a_restore_saved(cortex_a(target), SAVED_FOR_SVC, &error))
        g_warning("[%s] supervisor calls still halt the core: %s", target->name, error->message);
}

/* Code that may only be executed reads as 0, which is no trap. */
static bool read_opcode(CortexA *core, uint64_t address, bool thumb, uint32_t *opcode,
                        GError **error)
{
    g_autoptr(GError) failure = NULL;
    *opcode = 0;
    if (cortex_a_read_code(core, address, thumb ? 2 : 4, opcode, &failure) ||
        error_is(failure, ERROR_FAULT))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool read_next_opcode(CortexA *core, uint32_t *opcode, GError **error)
{
    return cortex_a_save_context(core, error) &&
           read_opcode(core, core->stop.values[REGISTER_PC], cortex_a_is_in_thumb(core), opcode,
                       error);
}

static bool is_svc_request(uint32_t opcode, bool thumb)
{
    return opcode == (thumb ? THUMB_SVC_REQUEST : ARM_SVC_REQUEST);
}

static bool is_breakpoint_instruction(const CortexA *core, uint32_t opcode)
{
    if (cortex_a_is_wide(core))
        return (opcode & 0xFFE0001F) == 0xD4400000; /* HLT */
    return cortex_a_is_in_thumb(core) ? (opcode & 0xFF00) == 0xBE00
                                      : (opcode & 0xFFF000F0) == 0xE1200070; /* BKPT */
}

/* Changes only the saved context, so that no failure leaves the rewind half done. */
static void rewind_to(Stop *stop, uint64_t pc, uint64_t cpsr)
{
    stop->values[REGISTER_PC] = pc;
    stop->values[REGISTER_CPSR] = cpsr;
    stop->dirty |= REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_CPSR);
    stop->rewound = true;
}

static bool find_request(CortexA *core, bool *foreign, GError **error)
{
    Stop *stop = &core->stop;
    if (!cortex_a_save_context(core, error))
        return false;
    if ((stop->values[REGISTER_CPSR] & CPSR_MODE) != MODE_SUPERVISOR ||
        stop->values[REGISTER_PC] % VECTOR_TABLE_ALIGNMENT != SVC_VECTOR)
        return true;
    uint64_t link, saved_status;
    if (!cortex_a_get(core, REGISTER_LINK, &link, error) ||
        !cortex_a_get(core, REGISTER_SPSR, &saved_status, error))
        return false;
    bool thumb = saved_status & CPSR_THUMB;
    uint32_t call = link - (thumb ? 2 : 4), opcode;
    if (!read_opcode(core, call, thumb, &opcode, error))
        return false;
    *foreign = !is_svc_request(opcode, thumb);
    if (!*foreign)
        rewind_to(stop, call, saved_status);
    return true;
}

bool cortex_a_examine_svc(CortexA *core, bool *foreign, GError **error)
{
    Stop *stop = &core->stop;
    if (catches_svc(core) && !stop->rewound && !find_request(core, foreign, error))
        return false;
    if (!stop->rewound)
        return true;
    core->target.halt_reason = HALT_BREAKPOINT;
    return cortex_a_set(core, REGISTER_CPSR, stop->values[REGISTER_CPSR], error);
}

bool cortex_a_is_before_svc_request(CortexA *core, bool *is_before, GError **error)
{
    uint32_t opcode = 0;
    if (catches_svc(core) && core->target.halt_handler && !read_next_opcode(core, &opcode, error))
        return false;
    *is_before = is_svc_request(opcode, cortex_a_is_in_thumb(core));
    return true;
}

bool cortex_a_skip_trap(CortexA *core, bool *skipped, GError **error)
{
    const Architecture *architecture = core->architecture;
    bool serves = core->target.halt_handler;
    uint32_t opcode;
    *skipped = false;
    /* A request is also served where the user's breakpoint lies on it. */
    if (core->target.halt_reason != HALT_BREAKPOINT || core->stop.moved ||
        !architecture->takes_instructions(core->status) ||
        !(serves || architecture->met_breakpoint_instruction(core->status)))
        return true;
    if (!read_next_opcode(core, &opcode, error))
        return false;
    bool thumb = cortex_a_is_in_thumb(core);
    *skipped = is_breakpoint_instruction(core, opcode) ||
               (serves && catches_svc(core) && is_svc_request(opcode, thumb));
    return !*skipped ||
           cortex_a_set(core, REGISTER_PC, core->stop.values[REGISTER_PC] + (thumb ? 2 : 4), error);
}
