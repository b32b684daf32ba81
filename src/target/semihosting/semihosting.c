/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises a request in a halt, and lets the core go on with the answer. */
#include "target/semihosting/semihosting.h"

#include "target/semihosting/operations.h"

#define CODE_WIDTH 2

static bool has_convention(const Target *target)
{
    return target->arch && target->arch->semihosting.traps;
}

static bool has_code(Target *target, uint64_t address, Encoding wanted)
{
    uint8_t code[sizeof wanted.opcode];
    if (!target_read_memory(target, address, CODE_WIDTH, code, wanted.size, NULL))
        return false;
    target_hide_breakpoints(target, address, code, wanted.size);
    return load_le(code, wanted.size) == wanted.opcode;
}

static const SemihostingTrap *find_trap(Target *target, uint64_t pc)
{
    const Arch *arch = target->arch;
    const Register *cpsr = arch == &arch_arm ? target_find_register(target, "cpsr") : NULL;
    uint64_t status;
    bool knows_state = cpsr && target_read_register(target, cpsr, &status, NULL);
    for (const SemihostingTrap *row = arch->semihosting.traps; row->trap.size; row++) {
        if ((!knows_state || row->thumb == !!(status & CPSR_THUMB)) &&
            has_code(target, pc, row->trap) &&
            (!row->marker.size || has_code(target, pc - row->marker.size, row->marker)))
            return row;
    }
    return NULL;
}

/* Returns whether the halt is dealt with. False without an error: the user is to see it. */
static bool serve(Semihosting *semihosting, GError **error)
{
    Target *target = semihosting->target;
    uint64_t pc, operation, parameter;
    if (!target_read_pc(target, &pc, error))
        return false;
    const SemihostingTrap *request = find_trap(target, pc);
    if (!request)
        return false;
    const Register *first =
        target_find_register(target, target->arch->semihosting.operation_register);
    const Register *second =
        target_find_register(target, target->arch->semihosting.parameter_register);
    if (!target_read_register(target, first, &operation, error) ||
        !target_read_register(target, second, &parameter, error))
        return false;

    int64_t result;
    RequestOutcome outcome =
        semihosting_perform(semihosting, (uint32_t)operation, parameter, &result);
    if (outcome == REQUEST_BLOCKED)
        return true; /* every poll comes back here until it is not */
    if (outcome == REQUEST_EXIT) {
        semihosting->listener->exited(result, semihosting->context);
        return false;
    }
    if (!target_write_register(target, first, result, error))
        return false;
    semihosting->listener->served(semihosting->context);

    /* Resuming would pass over a breakpoint on the trap, or on the instruction after it. */
    uint64_t next = pc + request->trap.size;
    return !target_find_breakpoint(target, false, pc) &&
           target_write_register(target, target_find_register(target, "pc"), next, error) &&
           !target_find_breakpoint(target, false, next) && target_resume(target, error);
}

static bool handle_halt(Target *target, void *semihosting)
{
    g_autoptr(GError) error = NULL;
    bool served = target->halt_reason == HALT_BREAKPOINT && serve(semihosting, &error);
    if (error)
        g_critical("semihosting: %s", error->message);
    return served;
}

Semihosting *semihosting_new(Target *target, const SemihostingListener *listener, void *context)
{
    Semihosting *semihosting = g_new(Semihosting, 1);
    *semihosting = (Semihosting){
        .target = target,
        .files = host_files_new(),
        .command_line = g_strdup(""),
        .start = clock_now(),
        .listener = listener,
        .context = context,
    };
    return semihosting;
}

void semihosting_free(Semihosting *semihosting)
{
    semihosting_disable(semihosting);
    host_files_free(semihosting->files);
    g_free(semihosting->command_line);
    g_free(semihosting);
}

bool semihosting_enable(Semihosting *semihosting, GError **error)
{
    Target *target = semihosting->target;
    if (!has_convention(target))
        return fail(error, ERROR_UNSUPPORTED, "semihosting is not supported on %s", target->name);
    if (!target_catch_breakpoints(target, error))
        return false;
    target->halt_handler = handle_halt;
    target->halt_handler_context = semihosting;
    return true;
}

void semihosting_disable(Semihosting *semihosting)
{
    if (semihosting_enabled(semihosting))
        target_stop_catching(semihosting->target);
    semihosting->target->halt_handler = NULL;
}

bool semihosting_enabled(const Semihosting *semihosting)
{
    return semihosting->target->halt_handler != NULL;
}

void semihosting_restart(Semihosting *semihosting)
{
    host_files_close_all(semihosting->files);
    semihosting->start = clock_now();
    semihosting->last_error = 0;
}
