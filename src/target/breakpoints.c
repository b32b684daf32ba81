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
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        Breakpoint *breakpoint = g_ptr_array_index(target->breakpoints, i);
        if (break_kind_watches(breakpoint->kind) == watchpoint && breakpoint->address == address)
            return breakpoint;
    }
    return NULL;
}

void target_hide_breakpoints(const Target *target, uint64_t address, uint8_t *bytes, size_t size)
{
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
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        const Breakpoint *breakpoint = g_ptr_array_index(target->breakpoints, i);
        if (breakpoint->kind == BREAK_SOFTWARE && breakpoint->address < address + size &&
            address < breakpoint->address + breakpoint->length)
            return true;
    }
    return false;
}

bool target_add_breakpoint(Target *target, BreakKind kind, uint64_t address, unsigned length,
                           GError **error)
{
    if (!target_can(target, target->type->set_breakpoint, "have breakpoints", error))
        return false;
    LINK_LOCKED(target->lock);
    if (target_find_breakpoint(target, break_kind_watches(kind), address))
        return fail(error, ERROR_INVALID, "there is a %s at 0x%08" PRIx64 " already",
                    kind_name(kind), address);
    g_autofree Breakpoint *breakpoint = g_new(Breakpoint, 1);
    *breakpoint = (Breakpoint){.kind = kind, .address = address, .length = length};
    target->changes++;
    if (!target->type->set_breakpoint(target, breakpoint, error))
        return fail_within(error, "cannot set a %s at 0x%08" PRIx64 ": ", kind_name(kind), address);
    g_ptr_array_add(target->breakpoints, g_steal_pointer(&breakpoint));
    return true;
}

bool target_remove_breakpoint(Target *target, Breakpoint *breakpoint, GError **error)
{
    LINK_LOCKED(target->lock);
    target->changes++;
    if (!target->type->clear_breakpoint(target, breakpoint, error))
        return false;
    g_ptr_array_remove(target->breakpoints, breakpoint);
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
    if (target->may_be_flash && target->may_be_flash(target->owner, address, length))
        return fail(error, ERROR_FAULT,
                    "the memory there is taken to be read-only flash; use a hardware breakpoint, "
                    "or declare RAM with 'ram_region'");
    if (!target_read_memory(target, address, CODE_WIDTH, breakpoint->original, length, error))
        return false;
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
