/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises a request in a halt, and lets the core go on with the answer. */
#include "target/semihosting/semihosting.h"

#include "target/semihosting/operations.h"

#define CODE_WIDTH 2

#define CPSR_THUMB (1u << 5)

typedef enum {
    STATE_ONLY, /* the core has one instruction set */
    STATE_ARM,
    STATE_THUMB,
} InstructionState;

/* How a kind of core makes a request. */
typedef struct {
    const char *architecture;
    uint8_t trap[4]; /* instructions are little-endian whatever the data */
    unsigned trap_size;
    const char *operation_register; /* gets the result too */
    const char *parameter_register;
    InstructionState state;
    uint8_t marker[4]; /* the instruction before, where the trap has other uses too */
    unsigned marker_size;
} Convention;

static const Convention conventions[] = {
    {"arm", {0xAB, 0xBE}, 2, "r0", "r1", .state = STATE_ONLY},                 /* BKPT 0xAB */
    {"arm", {0xAB, 0xDF}, 2, "r0", "r1", .state = STATE_THUMB},                /* SVC 0xAB */
    {"arm", {0xAB, 0xBE}, 2, "r0", "r1", .state = STATE_THUMB},                /* BKPT 0xAB */
    {"arm", {0x56, 0x34, 0x12, 0xEF}, 4, "r0", "r1", .state = STATE_ARM},      /* SVC 0x123456 */
    {"aarch64", {0x00, 0x00, 0x5E, 0xD4}, 4, "x0", "x1", .state = STATE_ONLY}, /* HLT 0xF000 */
    /* EBREAK after SLLI zero, zero, 31 */
    {"riscv", {0x73, 0x00, 0x10, 0x00}, 4, "a0", "a1", STATE_ONLY, {0x13, 0x10, 0xF0, 0x01}, 4},
};

static bool has_convention(const Target *target)
{
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        if (g_strcmp0(conventions[i].architecture, target->architecture) == 0)
            return true;
    }
    return false;
}

static bool has_code(Target *target, uint64_t address, const uint8_t *wanted, unsigned size)
{
    uint8_t code[sizeof conventions->trap];
    if (!target_read_memory(target, address, CODE_WIDTH, code, size, NULL))
        return false;
    target_hide_breakpoints(target, address, code, size);
    return memcmp(code, wanted, size) == 0;
}

static InstructionState instruction_state(Target *target)
{
    const Register *status = target_find_register(target, "cpsr");
    uint64_t value;
    if (!g_str_equal(target->architecture, "arm") || !status ||
        !target_read_register(target, status, &value, NULL))
        return STATE_ONLY;
    return value & CPSR_THUMB ? STATE_THUMB : STATE_ARM;
}

static const Convention *find_trap(Target *target, uint64_t pc)
{
    InstructionState state = instruction_state(target);
    for (const Convention *row = conventions; row < conventions + G_N_ELEMENTS(conventions);
         row++) {
        if (g_str_equal(row->architecture, target->architecture) && row->state == state &&
            has_code(target, pc, row->trap, row->trap_size) &&
            (!row->marker_size ||
             has_code(target, pc - row->marker_size, row->marker, row->marker_size)))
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
    const Convention *convention = find_trap(target, pc);
    if (!convention)
        return false;
    const Register *first = target_find_register(target, convention->operation_register);
    const Register *second = target_find_register(target, convention->parameter_register);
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
    uint64_t next = pc + convention->trap_size;
    return !target_find_breakpoint(target, false, pc) &&
           target_write_register(target, target_find_register(target, "pc"), next, error) &&
           !target_find_breakpoint(target, false, next) && target_resume(target, error);
}

static bool filter_halt(Target *target, void *semihosting)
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
    target->halt_filter = filter_halt;
    target->halt_filter_context = semihosting;
    return true;
}

void semihosting_disable(Semihosting *semihosting)
{
    if (semihosting_enabled(semihosting))
        target_stop_catching(semihosting->target);
    semihosting->target->halt_filter = NULL;
}

bool semihosting_enabled(const Semihosting *semihosting)
{
    return semihosting->target->halt_filter != NULL;
}

void semihosting_restart(Semihosting *semihosting)
{
    host_files_close_all(semihosting->files);
    semihosting->start = clock_now();
    semihosting->last_error = 0;
}
