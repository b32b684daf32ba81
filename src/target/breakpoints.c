/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A target's list of breakpoints and watchpoints, and what their drivers share. */
#include "target/type.h"

#include <inttypes.h>

static const char *kind_name(BreakKind kind)
{
    return break_kind_watches(kind) ? "watchpoint" : "breakpoint";
}

Breakpoint *target_find_breakpoint(const Target *target, bool watchpoint, uint64_t address)
{
    LINK_LOCKED(target->lock);
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        Breakpoint *breakpoint = g_ptr_array_index(target->breakpoints, i);
        if (break_kind_watches(breakpoint->kind) == watchpoint && breakpoint->address == address)
            return breakpoint;
    }
    return NULL;
}

unsigned target_breakpoint_owners(const Target *target, bool watchpoint, uint64_t address)
{
    LINK_LOCKED(target->lock);
    const Breakpoint *breakpoint = target_find_breakpoint(target, watchpoint, address);
    return breakpoint ? breakpoint->owners : 0;
}

GArray *target_list_breakpoints(const Target *target, BreakOwner owner)
{
    LINK_LOCKED(target->lock);
    GArray *list = g_array_new(false, false, sizeof(Breakpoint));
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        const Breakpoint *breakpoint = g_ptr_array_index(target->breakpoints, i);
        if (breakpoint->owners & owner)
            g_array_append_vals(list, breakpoint, 1);
    }
    return list;
}

void target_hide_breakpoints(const Target *target, uint64_t address, uint8_t *bytes, size_t size)
{
    LINK_LOCKED(target->lock);
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        const Breakpoint *breakpoint = g_ptr_array_index(target->breakpoints, i);
        for (unsigned j = 0; breakpoint->kind == BREAK_SOFTWARE && j < breakpoint->length; j++) {
            uint64_t offset = breakpoint->address + j - address;
            if (offset < size)
                bytes[offset] = breakpoint->original[j];
        }
    }
}

bool target_has_patched_code(const Target *target, uint64_t address, size_t size)
{
    LINK_LOCKED(target->lock);
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        const Breakpoint *breakpoint = g_ptr_array_index(target->breakpoints, i);
        if (breakpoint->kind == BREAK_SOFTWARE && breakpoint->address < address + size &&
            address < breakpoint->address + breakpoint->length)
            return true;
    }
    return false;
}

static bool add_to_core(Target *target, Breakpoint wanted, GError **error)
{
    Breakpoint *present =
        target_find_breakpoint(target, break_kind_watches(wanted.kind), wanted.address);
    if (present) {
        present->owners |= wanted.owners;
        return true;
    }
    g_autofree Breakpoint *breakpoint = g_memdup2(&wanted, sizeof wanted);
    target_note_change(target);
    if (!target->type->set_breakpoint(target, breakpoint, error))
        return false;
    g_ptr_array_add(target->breakpoints, g_steal_pointer(&breakpoint));
    return true;
}

static bool remove_from_core(Target *target, unsigned owners, bool watchpoint, uint64_t address,
                             GError **error)
{
    Breakpoint *breakpoint = target_find_breakpoint(target, watchpoint, address);
    if (!breakpoint)
        return true;
    if (breakpoint->owners & ~owners) {
        breakpoint->owners &= ~owners;
        return true;
    }
    target_note_change(target);
    if (!target->type->clear_breakpoint(target, breakpoint, error))
        return false;
    g_ptr_array_remove(target->breakpoints, breakpoint);
    return true;
}

/* The core, and then those of its group that share the owner's breakpoints. */
static GPtrArray *sharers(Target *target, BreakOwner owner)
{
    GPtrArray *cores = g_ptr_array_new();
    g_ptr_array_add(cores, target);
    for (unsigned i = 0; owner & BREAK_BY_DEBUGGER && target->group && i < target->group->len;
         i++) {
        Target *sibling = target->group->pdata[i];
        if (sibling != target && sibling->examined && sibling->type->set_breakpoint)
            g_ptr_array_add(cores, sibling);
    }
    return cores;
}

static bool is_on(const Target *target)
{
    return target->state == TARGET_RUNNING || target->state == TARGET_HALTED;
}

/* All must halt at a breakpoint instruction before it is written, or one would take a fault. */
static bool add_to_cores(const GPtrArray *cores, Breakpoint wanted, GError **error)
{
    for (unsigned i = 1; wanted.kind == BREAK_SOFTWARE && i < cores->len; i++) {
        if (is_on(cores->pdata[i]) && !target_catch_breakpoints(cores->pdata[i], error))
            return false;
    }
    for (unsigned i = 0; i < cores->len; i++) {
        if ((i > 0 && !is_on(cores->pdata[i])) || add_to_core(cores->pdata[i], wanted, error))
            continue;
        while (i-- > 0)
            remove_from_core(cores->pdata[i], wanted.owners, break_kind_watches(wanted.kind),
                             wanted.address, NULL);
        return false;
    }
    return true;
}

bool target_add_breakpoint(Target *target, BreakOwner owner, BreakKind kind, uint64_t address,
                           unsigned length, GError **error)
{
    if (!target_can(target, target->type->set_breakpoint, "have breakpoints", error))
        return false;
    LINK_LOCKED(target->lock);
    if (target_breakpoint_owners(target, break_kind_watches(kind), address) & owner)
        return fail(error, ERROR_INVALID, "there is a %s at 0x%08" PRIx64 " already",
                    kind_name(kind), address);
    g_autoptr(GPtrArray) cores = sharers(target, owner);
    Breakpoint wanted = {.kind = kind, .owners = owner, .address = address, .length = length};
    return add_to_cores(cores, wanted, error) ||
           fail_within(error, "cannot set a %s at 0x%08" PRIx64 ": ", kind_name(kind), address);
}

bool target_remove_breakpoint(Target *target, BreakOwner owner, bool watchpoint, uint64_t address,
                              GError **error)
{
    LINK_LOCKED(target->lock);
    g_autoptr(GPtrArray) cores = sharers(target, owner);
    for (unsigned i = cores->len; i-- > 0;) {
        bool matters = i == 0 || is_on(cores->pdata[i]);
        if (!remove_from_core(cores->pdata[i], owner, watchpoint, address,
                              matters ? error : NULL) &&
            matters)
            return false;
    }
    return true;
}

static bool slot_is_taken(const Target *target, const Breakpoint *newcomer)
{
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        const Breakpoint *other = g_ptr_array_index(target->breakpoints, i);
        if (other != newcomer && other->kind != BREAK_SOFTWARE && other->slot == newcomer->slot &&
            break_kind_watches(other->kind) == break_kind_watches(newcomer->kind))
            return true;
    }
    return false;
}

bool breakpoint_pick_slot(const Target *target, Breakpoint *breakpoint, unsigned count,
                          GError **error)
{
    for (breakpoint->slot = 0; breakpoint->slot < count; breakpoint->slot++) {
        if (!slot_is_taken(target, breakpoint))
            return true;
    }
    return fail(error, ERROR_STATE, "the core has %u hardware %ss, and none is free", count,
                kind_name(breakpoint->kind));
}

/* Instructions may be aligned to two bytes only. */
#define CODE_WIDTH 2

bool breakpoint_patch_code(Target *target, Breakpoint *breakpoint, const uint8_t *code,
                           GError **error)
{
    uint64_t address = breakpoint->address;
    unsigned length = breakpoint->length;
    uint8_t stored[sizeof breakpoint->original];
    if (target->may_be_flash && target->may_be_flash(target->flash_context, address, length))
        return fail(error, ERROR_FAULT,
                    "the memory there is taken to be read-only flash; use a hardware breakpoint, "
                    "or declare RAM with 'ram_region'");
    if (!target_read_memory(target, address, CODE_WIDTH, breakpoint->original, length, error))
        return false;
    for (unsigned i = 0; target->group && i < target->group->len; i++) {
        const Target *sibling = target->group->pdata[i];
        if (sibling != target && sibling->examined && !memcmp(breakpoint->original, code, length))
            target_hide_breakpoints(sibling, address, breakpoint->original, length);
    }
    /* ROM may refuse the write or ignore it; reading back tells in both cases. */
    target_write_memory(target, address, CODE_WIDTH, code, length, NULL);
    if (!target_read_memory(target, address, CODE_WIDTH, stored, length, error))
        return false;
    return memcmp(stored, code, length) == 0 ||
           fail(error, ERROR_FAULT, "the memory there is read-only; use a hardware breakpoint");
}

bool breakpoint_restore_code(Target *target, const Breakpoint *breakpoint, GError **error)
{
    return target_write_memory(target, breakpoint->address, CODE_WIDTH, breakpoint->original,
                               breakpoint->length, error);
}
