/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/region.h"

#include "symbol/sites.h"
#include "target/type.h"

/* One address of a border. Inlined or cloned code has several. */
typedef struct {
    uint64_t address;
    unsigned length; /* of a breakpoint there; 0 if that is not known */
} Gate;

struct Region {
    Target *target;
    const Accounting *accounting;
    GArray *from, *until; /* Gate; empty if not given */
    bool stays_halted;    /* at the end of the last pass, since it was halted at the start */

    bool inside, entered, withdrawn;
    uint64_t passes, wanted_passes;
    bool pass_is_whole; /* it began at -from, or where the halted core stood */
    Nanoseconds pass_start, ran_at_pass_start;

    /* The last halt, which may be seen many times and must count once. */
    bool halt_noted;
    bool waiting; /* at a breakpoint of ours */
    uint64_t pc;  /* where the core was last seen to stand */
};

static bool is_at(const GArray *border, uint64_t pc)
{
    for (unsigned i = 0; i < border->len; i++) {
        if (g_array_index(border, Gate, i).address == pc)
            return true;
    }
    return false;
}

static bool find_border(GArray *border, const Target *target, Symbols *symbols, const char *option,
                        const char *where, GError **error)
{
    if (!where)
        return true;
    g_autoptr(GArray) sites = symbols_find_sites(symbols, where, error);
    if (!sites)
        return fail_within(error, "%s: ", option);
    for (unsigned i = 0; i < sites->len; i++) {
        uint64_t address = g_array_index(sites, Site, i).address;
        Gate gate = {address & ~(target->arch ? target->arch->thumb_bit : 0),
                     symbols_breakpoint_length(symbols, target->arch, address)};
        g_array_append_val(border, gate);
    }
    return true;
}

static bool arm_gate(Target *target, const Gate *gate, GError **error)
{
    if (target_breakpoint_owners(target, false, gate->address) & BREAK_BY_CAPTURE)
        return true;
    /*
     * A comparator can cover the whole word, but a patch of the wrong length wrecks the code. A
     * patch would also stop the other cores of a group, which the region does not follow.
     */
    bool may_patch = gate->length && !(target->group && target->group->len > 1);
    g_autoptr(GError) failure = NULL;
    if (target_add_breakpoint(target, BREAK_BY_CAPTURE, BREAK_HARDWARE, gate->address,
                              gate->length ?: 4, &failure))
        return true;
    /* After trouble on the wire the comparator may be set, and only another try accounts for it. */
    bool refused = error_is(failure, ERROR_UNSUPPORTED) || error_is(failure, ERROR_INVALID) ||
                   error_is(failure, ERROR_STATE) ||
                   (error_is(failure, ERROR_FAULT) && !target->dap);
    if (refused && may_patch &&
        target_add_breakpoint(target, BREAK_BY_CAPTURE, BREAK_SOFTWARE, gate->address, gate->length,
                              NULL))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool arm(Target *target, const GArray *border, const char *option, GError **error)
{
    for (unsigned i = 0; i < border->len; i++) {
        if (!arm_gate(target, &g_array_index(border, Gate, i), error))
            return border->len > 1 &&
                   fail_within(error, "%s names %u places in the code: ", option, border->len);
    }
    return true;
}

static bool disarm(Target *target, const GArray *border, GError **error)
{
    for (unsigned i = 0; i < border->len; i++) {
        if (!target_remove_breakpoint(target, BREAK_BY_CAPTURE, false,
                                      g_array_index(border, Gate, i).address, error))
            return false;
    }
    return true;
}

static void begin_pass(Region *region, bool whole)
{
    region->inside = region->entered = true;
    region->pass_is_whole = whole;
    region->pass_start = region->accounting->booked;
    region->ran_at_pass_start = region->accounting->ran;
}

static void end_pass(Region *region)
{
    const Accounting *accounting = region->accounting;
    region->inside = false;
    region->passes++;
    if (region->pass_is_whole)
        feed_send(
            accounting->feed,
            (Event){EVENT_PASS, accounting->core,
                    .pass = {MAX(region->pass_start, accounting->feed->start), accounting->booked,
                             accounting->ran - region->ran_at_pass_start}});
}

static void cross(Region *region, uint64_t pc)
{
    if (region->inside && is_at(region->until, pc))
        end_pass(region);
    if (!region->inside && is_at(region->from, pc) && !region_done(region))
        begin_pass(region, true);
}

void region_free(Region *region)
{
    g_array_unref(region->from);
    g_array_unref(region->until);
    g_free(region);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Region, region_free)

Region *region_open(Target *target, Symbols *symbols, const CaptureOptions *options,
                    const Accounting *accounting, GError **error)
{
    bool halted = target->state == TARGET_HALTED;
    g_autoptr(Region) region = g_new(Region, 1);
    *region = (Region){.target = target,
                       .accounting = accounting,
                       .from = g_array_new(false, false, sizeof(Gate)),
                       .until = g_array_new(false, false, sizeof(Gate)),
                       .stays_halted = halted && options->run_halted_core,
                       .wanted_passes = options->from ? options->passes : 1,
                       .halt_noted = halted};
    if (!find_border(region->from, target, symbols, "-from", options->from, error) ||
        !find_border(region->until, target, symbols, "-until", options->until, error))
        return NULL;
    if ((halted && !target_read_pc(target, &region->pc, error)) ||
        !arm(target, region->from, "-from", error) ||
        !arm(target, region->until, "-until", error)) {
        region_disarm(region, NULL);
        return NULL;
    }
    if (!options->from || (halted && is_at(region->from, region->pc)))
        begin_pass(region, halted);
    g_message("-from and -until use breakpoints: %s halts whenever it reaches one", target->name);
    return g_steal_pointer(&region);
}

/* Where the debugger has a breakpoint too, a hit stops the core for good. */
static bool is_only_ours(const Region *region, uint64_t pc)
{
    return target_breakpoint_owners(region->target, false, pc) == BREAK_BY_CAPTURE;
}

static bool is_border(const Region *region, uint64_t pc)
{
    return is_at(region->from, pc) || is_at(region->until, pc);
}

static bool note_new_halt(Region *region, GError **error)
{
    Target *target = region->target;
    uint64_t pc, border; /* they differ where a trigger fires after its instruction */
    if (!target_read_halt_address(target, &border, error))
        return false;
    pc = border;
    if (target->late_hit && !target_read_pc(target, &pc, error))
        return false;
    unsigned owners = target_breakpoint_owners(target, false, border);
    bool missed_resume = region->waiting && pc == region->pc && !owners;
    /* A RISC-V hart cannot name a trigger that has been removed since. */
    bool by_breakpoint =
        target->halt_reason == HALT_BREAKPOINT || target->halt_reason == HALT_UNKNOWN;
    region->halt_noted = true;
    region->waiting = missed_resume ||
                      (by_breakpoint && is_border(region, border) && !(owners & BREAK_BY_DEBUGGER));
    region->pc = pc;
    if (!missed_resume)
        cross(region, border);
    return true;
}

/* After a step, or a resume that only seemed to fail, the core may be at another breakpoint. */
static bool note_progress(Region *region, GError **error)
{
    Target *target = region->target;
    uint64_t pc;
    if (!target_read_pc(target, &pc, error))
        return false;
    if (pc == region->pc)
        return true;
    region->pc = pc;
    cross(region, pc);
    if (target_breakpoint_owners(target, false, pc) & BREAK_BY_DEBUGGER) {
        region->waiting = false;
        target->halt_reason = HALT_BREAKPOINT;
    }
    return true;
}

/* Lifting the breakpoint until it counts again takes far fewer round trips than a step past it. */
static bool arm_next_border(Region *region, GError **error)
{
    const GArray *next = region->inside ? region->until : region->from;
    bool goes_on = !region_done(region) && !region->withdrawn;
    if (goes_on && !arm(region->target, next, region->inside ? "-until" : "-from", error))
        return false;
    return !region->waiting || (goes_on && is_at(next, region->pc)) ||
           target_remove_breakpoint(region->target, BREAK_BY_CAPTURE, false, region->pc, error);
}

static bool step_off(Region *region, GError **error)
{
    /* Twice where one border follows the other. */
    for (unsigned steps = 0; steps < 2; steps++) {
        region->waiting &= !(region->stays_halted && region_done(region));
        if (!arm_next_border(region, error))
            return false;
        if (region->waiting && is_only_ours(region, region->pc) &&
            !(target_step_off_breakpoint(region->target, error) && note_progress(region, error)))
            return false;
    }
    return arm_next_border(region, error);
}

bool region_note_halt(Region *region, bool *ours, GError **error)
{
    Target *target = region->target;
    if (region->halt_noted ? region->waiting && !note_progress(region, error)
                           : !note_new_halt(region, error))
        return false;
    bool nothing_to_wait_for = region->until->len == 0 && region->entered;
    if ((nothing_to_wait_for && !disarm(target, region->from, error)) || !step_off(region, error))
        return false;
    region->waiting &= target->owner != OWNER_DEBUGGER && target->halt_reason != HALT_WATCHPOINT;
    *ours = region->waiting;
    return true;
}

void region_note_resume(Region *region)
{
    region->halt_noted = false;
}

static bool withdraw(void *context, GError **error)
{
    Region *region = context;
    Target *target = region->target;
    bool ours = false;
    region->withdrawn = true;
    region->pass_is_whole = false; /* the core may have finished it since the clock stopped */
    if (!disarm(target, region->from, error) || !disarm(target, region->until, error) ||
        !target_refresh(target, error) ||
        (target->state == TARGET_HALTED && target->owner == OWNER_CAPTURE &&
         !region_note_halt(region, &ours, error)))
        return false;
    return !ours || target_resume_quietly(target, error);
}

bool region_disarm(Region *region, GError **error)
{
    return target_retry(withdraw, region, error);
}

bool region_inside(const Region *region)
{
    return region->inside;
}

bool region_done(const Region *region)
{
    return region->wanted_passes && region->passes >= region->wanted_passes;
}

bool region_never_left(const Region *region)
{
    return region->entered && region->until->len > 0 && region->passes == 0;
}

bool region_entered(const Region *region)
{
    return region->entered;
}
