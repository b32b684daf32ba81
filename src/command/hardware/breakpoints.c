/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Breakpoints and watchpoints. */
#include "board/memory.h"
#include "command/hardware/groups.h"

static void list_points(Call *call, const Target *core, bool watchpoints)
{
    g_autoptr(GArray) points = target_list_breakpoints(core, BREAK_BY_DEBUGGER);
    for (unsigned i = 0; i < points->len; i++) {
        const Breakpoint *point = &g_array_index(points, Breakpoint, i);
        if (break_kind_watches(point->kind) != watchpoints)
            continue;
        if (watchpoints) {
            int access = point->kind == WATCH_READ ? 0 : point->kind == WATCH_WRITE ? 1 : 2;
            call_print(call,
                       "address: 0x%08" PRIx64
                       ", len: 0x%08x, r/w/a: %d, value: 0x00000000, mask: 0xffffffff",
                       point->address, point->length, access);
        } else if (point->kind == BREAK_HARDWARE) {
            call_print(call, "Breakpoint(IVA): 0x%08" PRIx64 ", 0x%x, %u", point->address,
                       point->length, point->slot);
        } else {
            unsigned size = MIN(point->length, sizeof point->original);
            call_print(call, "IVA breakpoint: 0x%08" PRIx64 ", 0x%x, 0x%0*" PRIx64, point->address,
                       point->length, (int)size * 2, load_le(point->original, size));
        }
    }
}

static bool parse_kind(const Call *call, bool watchpoint, BreakKind *kind, GError **error)
{
    static const char *const accesses[] = {"w", "r", "a", NULL};
    static const char *const hardware[] = {"hw", NULL};
    unsigned choice = WATCH_ACCESS - WATCH_WRITE;
    if (call->argc > 3)
        return fail(error, ERROR_UNSUPPORTED, "matching on values or contexts is not supported");
    if (!arg_choice(call, 2, "the kind", watchpoint ? accesses : hardware, &choice, error))
        return false;
    if (watchpoint)
        *kind = WATCH_WRITE + choice;
    else
        *kind = call->argc == 3 ? BREAK_HARDWARE : BREAK_SOFTWARE;
    return true;
}

/* The variant says whether it is about watchpoints, as in the next. */
static bool handle_add(Call *call, GError **error)
{
    bool watchpoint = call->command->variant;
    Target *core = call_core(call, error);
    if (!core)
        return false;
    if (call->argc == 0) {
        list_points(call, core, watchpoint);
        return true;
    }
    if (call->argc == 1)
        return call_fail_usage(call, error);

    uint64_t address = 0;
    unsigned length = 0;
    BreakKind kind;
    if (!arg_u64(call, 0, "the address", &address, error) ||
        !arg_unsigned(call, 1, "the length", 1, UINT_MAX, &length, error) ||
        !parse_kind(call, watchpoint, &kind, error) ||
        !check_address_range(core, address, length, error) ||
        !target_add_breakpoint(core, BREAK_BY_DEBUGGER, kind, address, length, error))
        return false;
    if (!watchpoint)
        call_print(call, "breakpoint set at 0x%08" PRIx64, address);
    return true;
}

static bool remove_all(Target *core, bool watchpoints, GError **error)
{
    g_autoptr(GArray) points = target_list_breakpoints(core, BREAK_BY_DEBUGGER);
    for (unsigned i = points->len; i-- > 0;) {
        const Breakpoint *point = &g_array_index(points, Breakpoint, i);
        if (break_kind_watches(point->kind) == watchpoints &&
            !target_remove_breakpoint(core, BREAK_BY_DEBUGGER, watchpoints, point->address, error))
            return false;
    }
    return true;
}

static bool handle_remove(Call *call, GError **error)
{
    bool watchpoint = call->command->variant;
    Target *core = call_core(call, error);
    if (!core)
        return false;
    if (g_str_equal(call->argv[0], "all"))
        return remove_all(core, watchpoint, error);
    uint64_t address = 0;
    if (!arg_u64(call, 0, "the address", &address, error))
        return false;
    if (!(target_breakpoint_owners(core, watchpoint, address) & BREAK_BY_DEBUGGER))
        return fail(error, ERROR_INVALID, "no %s at 0x%08" PRIx64,
                    watchpoint ? "watchpoint" : "breakpoint", address);
    return target_remove_breakpoint(core, BREAK_BY_DEBUGGER, watchpoint, address, error);
}

static const Command commands[] = {
    {"bp", "[ADDRESS LENGTH [hw]]", "List the breakpoints, or set one.", 0, 4, STAGE_EXEC,
     handle_add, false},
    {"rbp", "ADDRESS|all", "Remove breakpoints.", 1, 1, STAGE_EXEC, handle_remove, false},
    {"wp", "[ADDRESS LENGTH [r|w|a]]", "List the watchpoints, or set one.", 0, 5, STAGE_EXEC,
     handle_add, true},
    {"rwp", "ADDRESS|all", "Remove watchpoints.", 1, 1, STAGE_EXEC, handle_remove, true},
    {0},
};

void breakpoint_commands_register(Session *session)
{
    command_register(session, commands, NULL);
}
