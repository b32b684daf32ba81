/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/region.h"

#include "symbol/sites.h"

#include "target/type.h"

typedef struct {
    bool given;
    uint64_t address;
    unsigned length; /* of a breakpoint there; 0 if that is not known */
    bool ours;       /* else the user has a breakpoint there, and a hit stops the core for good */
} Border;

struct Region {
    Target *target;
    Border from, until;
    bool inside, entered;
    uint64_t passes, wanted_passes;

    /* The last halt, which may be seen many times and must count once. */
    bool has_noted;
    unsigned noted; /* the target's `resumes` at the time */
    bool waiting;   /* at a breakpoint of ours */
    uint64_t pc;    /* where the core was last seen to stand */
};

static bool is_at(const Border *border, uint64_t pc)
{
    return border->given && border->address == pc;
}

static bool find_border(Border *border, const Target *target, Symbols *symbols, const char *option,
                        const char *where, GError **error)
{
    border->given = where;
    if (!where)
        return true;
    if (!symbols_find_address(symbols, where, &border->address, error))
        return fail_within(error, "%s: ", option);
    border->length = symbols_breakpoint_length(symbols, target->arch, border->address);
    if (target->arch)
        border->address &= ~target->arch->thumb_bit;
    return true;
}

static bool arm(Target *target, Border *border, GError **error)
{
    if (!border->given || target_find_breakpoint(target, false, border->address))
        return true;
    /* A comparator can cover the whole word, but a patch of the wrong length wrecks the code. */
    uint64_t address = border->address;
    border->ours =
        target_add_breakpoint(target, BREAK_HARDWARE, address, border->length ?: 4, error) ||
        (border->length &&
         target_add_breakpoint(target, BREAK_SOFTWARE, address, border->length, NULL));
    if (border->ours)
        g_clear_error(error);
    return border->ours;
}

static bool disarm(Target *target, const Border *border, GError **error)
{
    Breakpoint *breakpoint = target_find_breakpoint(target, false, border->address);
    return !border->ours || !breakpoint || target_remove_breakpoint(target, breakpoint, error);
}

static void cross(Region *region, uint64_t pc)
{
    if (region->inside && is_at(&region->until, pc)) {
        region->inside = false;
        region->passes++;
    }
    if (is_at(&region->from, pc) && !region_done(region))
        region->inside = region->entered = true;
}

Region *region_open(Target *target, Symbols *symbols, const CaptureOptions *options, GError **error)
{
    g_autofree Region *region = g_new0(Region, 1);
    region->target = target;
    region->wanted_passes = options->from ? options->passes : 1;
    if (!find_border(&region->from, target, symbols, "-from", options->from, error) ||
        !find_border(&region->until, target, symbols, "-until", options->until, error))
        return NULL;

    LINK_LOCKED(target->lock);
    uint64_t pc = 0;
    bool halted = target->state == TARGET_HALTED;
    if ((halted && !target_read_pc(target, &pc, error)) || !arm(target, &region->from, error) ||
        !arm(target, &region->until, error)) {
        disarm(target, &region->from, NULL);
        return NULL;
    }
    region->inside = region->entered = !options->from || (halted && is_at(&region->from, pc));
    region->noted = target->resumes;
    region->has_noted = halted;
    g_message("-from and -until use breakpoints: %s halts whenever it reaches one", target->name);
    return g_steal_pointer(&region);
}

static bool stands_at_our_breakpoint(const Region *region, uint64_t pc)
{
    return !region->target->held && ((is_at(&region->from, pc) && region->from.ours) ||
                                     (is_at(&region->until, pc) && region->until.ours));
}

static bool note_new_halt(Region *region, GError **error)
{
    Target *target = region->target;
    uint64_t pc;
    if (!target_read_pc(target, &pc, error))
        return false;
    bool missed_resume = region->waiting && pc == region->pc && !target->held &&
                         !target_find_breakpoint(target, false, pc);
    /* A RISC-V hart cannot name a trigger that has been removed since. */
    bool by_breakpoint =
        target->halt_reason == HALT_BREAKPOINT || target->halt_reason == HALT_UNKNOWN;
    region->noted = target->resumes;
    region->has_noted = true;
    region->waiting = missed_resume || (by_breakpoint && stands_at_our_breakpoint(region, pc));
    region->pc = pc;
    cross(region, pc);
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
    if (target_find_breakpoint(target, false, pc) && !stands_at_our_breakpoint(region, pc)) {
        region->waiting = false;
        target->halt_reason = HALT_BREAKPOINT;
    }
    return true;
}

static bool step_off(Region *region, GError **error)
{
    return !region->waiting ||
           (target_step_off_breakpoint(region->target, error) && note_progress(region, error));
}

bool region_note_halt(Region *region, bool *ours, GError **error)
{
    Target *target = region->target;
    bool is_new = !region->has_noted || region->noted != target->resumes;
    if (is_new ? !note_new_halt(region, error) : region->waiting && !note_progress(region, error))
        return false;
    if (!region->until.given && region->entered) { /* there is nothing more to wait for */
        if (!disarm(target, &region->from, error))
            return false;
        region->from.ours = false;
    }
    /* Twice where one border follows the other. */
    if (!step_off(region, error) ||
        (stands_at_our_breakpoint(region, region->pc) && !step_off(region, error)))
        return false;
    *ours = region->waiting && !target->held && target->halt_reason != HALT_WATCHPOINT;
    region->waiting = *ours;
    return true;
}

static bool withdraw(void *context, GError **error)
{
    Region *region = context;
    Target *target = region->target;
    bool ours = false;
    if (!disarm(target, &region->from, error) || !disarm(target, &region->until, error) ||
        !target_refresh(target, error) ||
        (target->state == TARGET_HALTED && !region_note_halt(region, &ours, error)))
        return false;
    region->from.ours = region->until.ours = false;
    return !ours || target_resume_quietly(target, error);
}

bool region_disarm(Region *region, GError **error)
{
    LINK_LOCKED(region->target->lock);
    return target_insist(withdraw, region, error);
}

bool region_inside(const Region *region)
{
    return region->inside;
}

void region_trim(const Region *region, Burst *burst)
{
    for (unsigned count; (count = burst->samples->len) > 0;) {
        const Sample *last = &g_array_index(burst->samples, Sample, count - 1);
        if (!last->has_pc || !is_at(&region->until, last->pc) || is_at(&region->from, last->pc))
            return;
        g_array_set_size(burst->samples, count - 1);
    }
}

bool region_done(const Region *region)
{
    return region->wanted_passes && region->passes >= region->wanted_passes;
}

bool region_never_left(const Region *region)
{
    return region->entered && region->until.given && region->passes == 0;
}

bool region_entered(const Region *region)
{
    return region->entered;
}
