/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Breakpoints as ebreak instructions, and breakpoints and watchpoints as triggers. The hart says
 * what a trigger can do only by keeping or dropping the bits written to it.
 */
#include "target/riscv/hart.h"

#define MOST_TRIGGERS 32

/* tdata1 of the types mcontrol and mcontrol6, which agree in these bits. */
enum {
    TYPE_NONE = 0,
    TYPE_MCONTROL = 2,
    TYPE_MCONTROL6 = 6,

    MATCH_LOAD = 1 << 0,
    MATCH_STORE = 1 << 1,
    MATCH_EXECUTE = 1 << 2,
    MATCH_ANY_EVENT = MATCH_LOAD | MATCH_STORE | MATCH_EXECUTE,
    MATCH_LOWER_MODES = 3 << 3,
    MATCH_MACHINE_MODE = 1 << 6,
    MATCH_RANGE = 1 << 7, /* aligned, and a power of two long */
    MATCH_KIND = 0xF << 7,
    ACTION_HALT = 1 << 12,
    ACTION = 0xF << 12,

    MCONTROL_TIMING_AFTER = 1 << 18,
    MCONTROL6_HIT_AFTER = 1 << 25,
    MCONTROL_HIT = 1 << 20,
    MCONTROL6_HITS = 1 << 22 | MCONTROL6_HIT_AFTER,
};

static const unsigned events[] = {
    [BREAK_HARDWARE] = MATCH_EXECUTE,
    [WATCH_WRITE] = MATCH_STORE,
    [WATCH_READ] = MATCH_LOAD,
    [WATCH_ACCESS] = MATCH_LOAD | MATCH_STORE,
};

static unsigned type_of(const Hart *hart, uint64_t tdata1)
{
    return tdata1 >> (hart->xlen - 4);
}

static uint64_t debugger_owned(const Hart *hart)
{
    return UINT64_C(1) << (hart->xlen - 5);
}

static uint64_t hit_bits(const Hart *hart, uint64_t tdata1)
{
    return tdata1 & (type_of(hart, tdata1) == TYPE_MCONTROL ? MCONTROL_HIT : MCONTROL6_HITS);
}

/* Whether the hart halts after the instruction that matched. mcontrol6 tells only after a hit. */
static bool fires_late(const Hart *hart, uint64_t tdata1)
{
    return tdata1 &
           (type_of(hart, tdata1) == TYPE_MCONTROL ? MCONTROL_TIMING_AFTER : MCONTROL6_HIT_AFTER);
}

/* Selects a trigger and reads it. *tdata1 is 0 if there is no such trigger. */
static bool select_trigger(Hart *hart, unsigned index, uint64_t *tdata1, GError **error)
{
    uint64_t selected;
    g_autoptr(GError) failure = NULL;
    *tdata1 = 0;
    if ((hart_write_csr(hart, CSR_TSELECT, index, &failure) &&
         hart_read_csr(hart, CSR_TSELECT, &selected, &failure) &&
         (selected != index || hart_read_csr(hart, CSR_TDATA1, tdata1, &failure))) ||
        error_is(failure, ERROR_FAULT))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Whether another breakpoint has the trigger. */
static bool is_taken(const Hart *hart, unsigned index, const Breakpoint *newcomer)
{
    const GPtrArray *breakpoints = hart->target.breakpoints;
    for (unsigned i = 0; i < breakpoints->len; i++) {
        const Breakpoint *other = breakpoints->pdata[i];
        if (other != newcomer && other->kind != BREAK_SOFTWARE && other->slot == index)
            return true;
    }
    return false;
}

static bool is_range(const Breakpoint *breakpoint)
{
    return break_kind_watches(breakpoint->kind) && breakpoint->length > 1;
}

/* Sets *armed if the selected trigger takes that configuration, and else leaves it off. */
static bool try_trigger(Hart *hart, const Breakpoint *breakpoint, unsigned type, bool as_range,
                        bool *armed, GError **error)
{
    uint64_t address = breakpoint->address | (as_range ? breakpoint->length / 2 - 1 : 0);
    uint64_t wanted = (uint64_t)type << (hart->xlen - 4) | debugger_owned(hart) | ACTION_HALT |
                      MATCH_MACHINE_MODE | events[breakpoint->kind] | (as_range ? MATCH_RANGE : 0);
    uint64_t checked =
        debugger_owned(hart) | ACTION | MATCH_KIND | MATCH_MACHINE_MODE | MATCH_ANY_EVENT;
    uint64_t kept, kept_address;
    if (!hart_write_csr(hart, CSR_TDATA1, wanted | MATCH_LOWER_MODES, error) ||
        !hart_write_csr(hart, CSR_TDATA2, address, error) ||
        !hart_read_csr(hart, CSR_TDATA1, &kept, error) ||
        !hart_read_csr(hart, CSR_TDATA2, &kept_address, error))
        return false;
    *armed = type_of(hart, kept) == type && !((kept ^ wanted) & checked) && kept_address == address;
    return *armed || hart_write_csr(hart, CSR_TDATA1, 0, error);
}

/* Where ranges are lacking, the first address will do for what a single access covers. */
static bool arm_selected(Hart *hart, const Breakpoint *breakpoint, uint64_t tdata1, bool *armed,
                         GError **error)
{
    static const unsigned types[] = {TYPE_MCONTROL, TYPE_MCONTROL6};
    bool disabled = type_of(hart, tdata1) == 0xF, small = breakpoint->length <= hart->xlen / 8;
    for (size_t i = 0; i < G_N_ELEMENTS(types) && !*armed; i++) {
        if (!disabled && type_of(hart, tdata1) != types[i])
            continue;
        if ((is_range(breakpoint) &&
             !try_trigger(hart, breakpoint, types[i], true, armed, error)) ||
            (!*armed && (small || !is_range(breakpoint)) &&
             !try_trigger(hart, breakpoint, types[i], false, armed, error)))
            return false;
    }
    return true;
}

static bool arm_trigger(Hart *hart, Breakpoint *breakpoint, GError **error)
{
    unsigned length = breakpoint->length, index = 0;
    if (is_range(breakpoint) && (length & (length - 1) || breakpoint->address % length))
        return fail(error, ERROR_INVALID,
                    "its length must be a power of two, and its address a multiple of that");
    for (; index < MOST_TRIGGERS; index++) {
        uint64_t tdata1;
        bool armed = false;
        if (is_taken(hart, index, breakpoint))
            continue;
        if (!select_trigger(hart, index, &tdata1, error))
            return false;
        if (type_of(hart, tdata1) == TYPE_NONE)
            break;
        bool firmware_uses_it = tdata1 & MATCH_ANY_EVENT && !(tdata1 & debugger_owned(hart));
        if (!firmware_uses_it && !arm_selected(hart, breakpoint, tdata1, &armed, error))
            return false;
        if (armed) {
            breakpoint->slot = index;
            return true;
        }
    }
    return fail(error, ERROR_STATE, "the hart has %u triggers, and no free one can do that", index);
}

static bool disarm_trigger(Hart *hart, unsigned index, GError **error)
{
    return hart_write_csr(hart, CSR_TSELECT, index, error) &&
           hart_write_csr(hart, CSR_TDATA1, 0, error);
}

static bool patch_code(Hart *hart, Breakpoint *breakpoint, GError **error)
{
    uint8_t code[4];
    if ((breakpoint->length != 2 && breakpoint->length != 4) || breakpoint->address % 2)
        return fail(error, ERROR_INVALID, "an instruction has 2 or 4 bytes, at an even address");
    store_le(code, sizeof code,
             breakpoint->length == 2 ? INSTRUCTION_C_EBREAK : INSTRUCTION_EBREAK);
    return hart_catch_ebreaks(hart, error) &&
           breakpoint_patch_code(&hart->target, breakpoint, code, error);
}

/* Without a program buffer there is no way to run fence.i, so the hart may not see a patch. */
static bool set_without_fence(Hart *hart, Breakpoint *breakpoint, GError **error)
{
    g_autoptr(GError) failure = NULL;
    breakpoint->kind = BREAK_HARDWARE;
    if (arm_trigger(hart, breakpoint, &failure))
        return true;
    breakpoint->kind = BREAK_SOFTWARE;
    if (!error_is(failure, ERROR_STATE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!hart->warned_of_cache)
        g_warning("[%s] no trigger is free, and without a program buffer an instruction cache "
                  "cannot be flushed: if the hart has one, it may miss software breakpoints",
                  hart->target.name);
    hart->warned_of_cache = true;
    return patch_code(hart, breakpoint, error);
}

static bool set_breakpoint(Hart *hart, void *context, GError **error)
{
    Breakpoint *breakpoint = context;
    if (breakpoint->kind != BREAK_SOFTWARE)
        return arm_trigger(hart, breakpoint, error);
    return (hart->program_room > 0 ? patch_code : set_without_fence)(hart, breakpoint, error);
}

/* The trigger may have halted the hart unseen. If it fires late, the PC will not tell that later.
 */
static bool keep_late_hit(Hart *hart, const Breakpoint *breakpoint, GError **error)
{
    uint64_t tdata1;
    if (hart->target.state == TARGET_HALTED || hart->must_resume)
        return true;
    if (!select_trigger(hart, breakpoint->slot, &tdata1, error))
        return false;
    if (hit_bits(hart, tdata1) && fires_late(hart, tdata1)) {
        hart->removed_late_hit = true;
        hart->removed_breakpoint = *breakpoint;
    }
    return true;
}

static bool clear_breakpoint(Hart *hart, void *context, GError **error)
{
    const Breakpoint *breakpoint = context;
    if (breakpoint->kind == BREAK_SOFTWARE)
        return breakpoint_restore_code(&hart->target, breakpoint, error);
    return keep_late_hit(hart, breakpoint, error) && disarm_trigger(hart, breakpoint->slot, error);
}

bool riscv_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error)
{
    return hart_while_halted(hart_of(target), set_breakpoint, breakpoint, error);
}

bool riscv_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error)
{
    Breakpoint copy = *breakpoint;
    return hart_while_halted(hart_of(target), clear_breakpoint, &copy, error);
}

bool hart_rearm_breakpoints(Hart *hart, G_GNUC_UNUSED void *unused, GError **error)
{
    const GPtrArray *breakpoints = hart->target.breakpoints;
    for (unsigned i = 0; i < breakpoints->len; i++) {
        Breakpoint *breakpoint = breakpoints->pdata[i];
        if (breakpoint->kind != BREAK_SOFTWARE && !arm_trigger(hart, breakpoint, error))
            return false;
    }
    return hart_catch_ebreaks(hart, error);
}

bool hart_switch_watchpoints(Hart *hart, bool on, GError **error)
{
    const GPtrArray *breakpoints = hart->target.breakpoints;
    for (unsigned i = 0; i < breakpoints->len; i++) {
        Breakpoint *breakpoint = breakpoints->pdata[i];
        if (break_kind_watches(breakpoint->kind) &&
            !(on ? arm_trigger(hart, breakpoint, error)
                 : disarm_trigger(hart, breakpoint->slot, error)))
            return false;
    }
    return true;
}

/* Clears triggers that an earlier debugger has left, which would halt the hart for ever. */
bool hart_clear_stray_triggers(Hart *hart, GError **error)
{
    for (unsigned index = 0; index < MOST_TRIGGERS; index++) {
        uint64_t tdata1;
        if (!select_trigger(hart, index, &tdata1, error))
            return false;
        if (type_of(hart, tdata1) == TYPE_NONE)
            break;
        if (tdata1 & debugger_owned(hart) && !is_taken(hart, index, NULL) &&
            !disarm_trigger(hart, index, error))
            return false;
    }
    return true;
}

/* A trigger that may have halted the hart. */
typedef struct {
    const Breakpoint *breakpoint;
    bool hit, late;
} TriggerHit;

/* The hit bits are optional. Without them, the first trigger that could have halted it stands for
 * all. */
static bool find_hit(Hart *hart, const Breakpoint *at_pc, TriggerHit *found, GError **error)
{
    const GPtrArray *breakpoints = hart->target.breakpoints;
    for (unsigned i = 0; i < breakpoints->len; i++) {
        const Breakpoint *breakpoint = breakpoints->pdata[i];
        bool watches = break_kind_watches(breakpoint->kind);
        uint64_t tdata1;
        if (breakpoint->kind == BREAK_SOFTWARE || (breakpoint == at_pc && hart->triggers_early))
            continue;
        if (!select_trigger(hart, breakpoint->slot, &tdata1, error))
            return false;
        uint64_t hit = hit_bits(hart, tdata1);
        bool late = fires_late(hart, tdata1);
        if (hit && !watches)
            hart->triggers_early = !late;
        if (hit ? watches || !found->hit : !found->breakpoint && !at_pc && (watches || late))
            *found = (TriggerHit){breakpoint, hit, late};
        if (hit && !hart_write_csr(hart, CSR_TDATA1, tdata1 & ~hit, error))
            return false;
    }
    return true;
}

bool hart_explain_trigger(Hart *hart, GError **error)
{
    Target *target = &hart->target;
    uint64_t pc;
    TriggerHit found = {0};
    if (!hart_read_csr(hart, CSR_DPC, &pc, error))
        return false;
    const Breakpoint *at_pc = target_find_breakpoint(target, false, pc);
    if (hart->removed_late_hit)
        found = (TriggerHit){&hart->removed_breakpoint, true, true};
    if (!find_hit(hart, at_pc, &found, error))
        return false;
    hart->removed_late_hit = false;
    const Breakpoint *cause = found.breakpoint ?: at_pc;
    bool watches = cause && break_kind_watches(cause->kind);
    target->halt_reason = watches ? HALT_WATCHPOINT : cause ? HALT_BREAKPOINT : HALT_UNKNOWN;
    target->watch_address = watches ? cause->address : 0;
    target->late_hit = found.late;
    target->late_address = cause ? cause->address : 0;
    return true;
}
