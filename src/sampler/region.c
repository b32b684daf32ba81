/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/region.h"

typedef struct {
    bool given;
    uint64_t address;
    bool ours; /* else the user has a breakpoint there, and a hit stops the core for good */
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
};

static bool is_at(const Border *border, uint64_t pc)
{
    return border->given && border->address == pc;
}

static bool find_border(Border *border, Symbols *symbols, const char *option, const char *where,
                        GError **error)
{
    border->given = where;
    return !where || symbols_find_address(symbols, where, &border->address, error) ||
           fail_within(error, "%s: ", option);
}

static bool arm(Target *target, Border *border, GError **error)
{
    if (!border->given || target_find_breakpoint(target, false, border->address))
        return true;
    unsigned length = g_strcmp0(target->architecture, "aarch64") == 0 ? 4 : 2;
    border->ours = target_add_breakpoint(target, BREAK_HARDWARE, border->address, length, error) ||
                   target_add_breakpoint(target, BREAK_SOFTWARE, border->address, length, NULL);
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
    if (!find_border(&region->from, symbols, "-from", options->from, error) ||
        !find_border(&region->until, symbols, "-until", options->until, error))
        return NULL;
    region->from.address &= ~UINT64_C(1); /* the Thumb bit */
    region->until.address &= ~UINT64_C(1);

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

bool region_note_halt(Region *region, bool *ours, GError **error)
{
    Target *target = region->target;
    if (!region->has_noted || region->noted != target->resumes) {
        uint64_t pc;
        if (!target_read_pc(target, &pc, error))
            return false;
        region->noted = target->resumes;
        region->has_noted = true;
        region->waiting =
            target->halt_reason == HALT_BREAKPOINT && stands_at_our_breakpoint(region, pc);
        cross(region, pc);
    }
    if (region->waiting && !target_step_off_breakpoint(target, error))
        return false;
    *ours = region->waiting && !target->held && target->halt_reason != HALT_WATCHPOINT;
    region->waiting = *ours;
    return true;
}

bool region_disarm(Region *region, GError **error)
{
    Target *target = region->target;
    LINK_LOCKED(target->lock);
    bool ours = false;
    if (!disarm(target, &region->from, error) || !disarm(target, &region->until, error) ||
        !target_refresh(target, error) ||
        (target->state == TARGET_HALTED && !region_note_halt(region, &ours, error)))
        return false;
    region->from.ours = region->until.ours = false;
    return !ours || target_resume_quietly(target, error);
}

bool region_inside(const Region *region)
{
    return region->inside;
}

bool region_done(const Region *region)
{
    return region->wanted_passes && region->passes >= region->wanted_passes;
}

bool region_entered(const Region *region)
{
    return region->entered;
}
