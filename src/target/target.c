/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A target's life, its registers and its memory. */
#include "target/cortex_a/driver.h"
#include "target/cortex_m/driver.h"
#include "target/gdb_remote/driver.h"
#include "target/mem_ap_target.h"
#include "target/riscv/driver.h"
#include "target/type.h"

#define RESTORE_TRIES 4

static const TargetType *const types[] = {
    &mem_ap_type,  &cortex_m_type,   &cortex_a_type, &cortex_r4_type,
    &aarch64_type, &gdb_remote_type, &riscv_type,
};

const TargetType *target_type_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_equal(types[i]->name, name))
            return types[i];
    }
    return NULL;
}

Target *target_new(const TargetType *type, const char *name)
{
    Target *target = g_malloc0(type->size);
    target->type = type;
    target->name = g_strdup(name);
    target->registers = g_array_new(false, false, sizeof(Register));
    target->breakpoints = g_ptr_array_new_with_free_func(g_free);
    target->listeners = g_array_new(false, false, sizeof(TargetSubscription));
    return target;
}

void target_free(Target *target)
{
    while (g_idle_remove_by_data(target))
        continue;
    if (target->group)
        g_ptr_array_remove(target->group, target);
    g_clear_pointer(&target->group, g_ptr_array_unref);
    if (target->type->finalize)
        target->type->finalize(target);
    g_array_unref(target->listeners);
    g_ptr_array_unref(target->breakpoints);
    g_array_unref(target->registers);
    g_free(target->name);
    g_free(target);
}

void target_join_group(Target *target, GPtrArray *group)
{
    g_autoptr(GPtrArray) old = target->group;
    if (old)
        g_ptr_array_remove(old, target);
    target->group = g_ptr_array_ref(group);
    g_ptr_array_add(group, target);
}

bool target_can(const Target *target, bool hook, const char *operation, GError **error)
{
    const char *reason = target->examine_error;
    if (!target->examined && reason)
        return fail(error, ERROR_STATE, "target %s is not examined: %s", target->name, reason);
    if (!target->examined)
        return fail(error, ERROR_STATE, "target %s is not examined yet", target->name);
    return hook || fail(error, ERROR_UNSUPPORTED, "a target of type %s cannot %s",
                        target->type->name, operation);
}

bool target_retry(bool (*step)(void *context, GError **error), void *context, GError **error)
{
    for (unsigned tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        if (step(context, &cause))
            return true;
        if (tries == RESTORE_TRIES || error_is(cause, ERROR_LINK)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}

LinkTraits target_dap_traits(Target *target)
{
    return dap_adapter(target->dap)->traits;
}

Nanoseconds target_dap_access_time(Target *target)
{
    return SWD_TRANSFER_CLOCKS * SECOND / dap_adapter(target->dap)->clock_hz;
}

bool target_examine(Target *target, GError **error)
{
    GError *failure = NULL;
    if (!target->type->examine(target, &failure)) {
        if (!target->examined)
            target->examine_error = g_intern_string(failure->message);
        g_propagate_error(error, failure);
        return false;
    }
    target->examined = true;
    if (!target_refresh(target, error))
        return false;
    /* A halt before the first poll is then news, and takes the group along. */
    if (target->announced == TARGET_UNKNOWN && target->state == TARGET_RUNNING)
        target->announced = TARGET_RUNNING;
    return true;
}

void target_learn_from_program(Target *target, const Arch *arch, unsigned address_size,
                               Endian endian)
{
    if (!target->examined || !target->type->learn_from_program)
        return;
    LINK_LOCKED(target->lock);
    target->type->learn_from_program(target, arch, address_size, endian);
}

void target_detach(Target *target)
{
    if (!target->examined)
        return;
    LINK_LOCKED(target->lock);
    g_autoptr(GArray) breakpoints =
        target_list_breakpoints(target, BREAK_BY_DEBUGGER | BREAK_BY_CAPTURE);
    for (unsigned i = breakpoints->len; i-- > 0;) {
        const Breakpoint *point = &g_array_index(breakpoints, Breakpoint, i);
        target_remove_breakpoint(target, point->owners, break_kind_watches(point->kind),
                                 point->address, NULL);
    }
    if (target->type->detach)
        target->type->detach(target);
}

const Register *target_find_register(const Target *target, const char *name)
{
    for (const RegisterAlias *entry = target->register_aliases; entry && entry->alias; entry++) {
        if (g_ascii_strcasecmp(entry->alias, name) == 0)
            name = entry->name;
    }
    for (unsigned i = 0; i < target->registers->len; i++) {
        const Register *reg = &g_array_index(target->registers, Register, i);
        if (g_ascii_strcasecmp(reg->name, name) == 0)
            return reg;
    }
    return NULL;
}

bool target_check_halted(const Target *target, GError **error)
{
    return target->state == TARGET_HALTED ||
           fail(error, ERROR_STATE, "target %s is not halted", target->name);
}

bool target_read_register(Target *target, const Register *reg, uint64_t *value, GError **error)
{
    if (!target_can(target, target->type->read_register, "read registers", error))
        return false;
    LINK_LOCKED(target->lock);
    return target_check_halted(target, error) &&
           target->type->read_register(target, reg, value, error);
}

bool target_write_register(Target *target, const Register *reg, uint64_t value, GError **error)
{
    if (!target_can(target, target->type->write_register, "write registers", error))
        return false;
    LINK_LOCKED(target->lock);
    return target_check_halted(target, error) &&
           target->type->write_register(target, reg, value, error);
}

bool target_read_pc(Target *target, uint64_t *pc, GError **error)
{
    const Register *reg = target_find_register(target, "pc");
    return target_can(target, reg, "read a PC", error) &&
           target_read_register(target, reg, pc, error);
}

bool target_read_halt_address(Target *target, uint64_t *address, GError **error)
{
    if (target->halt_reason != HALT_BREAKPOINT || !target->late_hit)
        return target_read_pc(target, address, error);
    *address = target->late_address;
    return true;
}

bool target_read_memory(Target *target, uint64_t address, unsigned width, void *bytes, size_t size,
                        GError **error)
{
    if (!target_can(target, target->type->read_memory, "read memory", error))
        return false;
    LINK_LOCKED(target->lock);
    return target->type->read_memory(target, address, width, bytes, size, error);
}

bool target_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                         size_t size, GError **error)
{
    if (!target_can(target, target->type->write_memory, "write memory", error))
        return false;
    LINK_LOCKED(target->lock);
    target_note_change(target);
    return target->type->write_memory(target, address, width, bytes, size, error);
}

bool target_check_physical(Target *target, GError **error)
{
    if (!target_can(target, true, NULL, error))
        return false;
    LINK_LOCKED(target->lock);
    return !target->type->check_physical || target->type->check_physical(target, error);
}

bool target_may_be_device(const Target *target, uint64_t address)
{
    return !target->type->is_memory || !target->type->is_memory(address);
}

char *target_describe_halt(Target *target, GError **error)
{
    if (!target_can(target, true, NULL, error))
        return NULL;
    LINK_LOCKED(target->lock);
    if (!target->type->describe_halt)
        return g_strdup_printf("halted due to %s", halt_reason_name(target->halt_reason));
    return target_check_halted(target, error) ? target->type->describe_halt(target, error) : NULL;
}

const char *target_state_name(TargetState state)
{
    static const char *const names[] = {
        [TARGET_UNKNOWN] = "unknown",
        [TARGET_RUNNING] = "running",
        [TARGET_HALTED] = "halted",
        [TARGET_RESET] = "reset",
    };
    return names[state];
}

const char *halt_reason_name(HaltReason reason)
{
    static const char *const names[] = {
        [HALT_UNKNOWN] = "undefined",     [HALT_REQUEST] = "debug-request",
        [HALT_BREAKPOINT] = "breakpoint", [HALT_WATCHPOINT] = "watchpoint",
        [HALT_STEP] = "single-step",      [HALT_VECTOR_CATCH] = "exception-catch",
    };
    return names[reason];
}
