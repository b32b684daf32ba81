/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halting, resuming and resetting, and telling the listeners. */
#include "target/type.h"

#define HALT_TIMEOUT SECOND

void target_add_listener(Target *target, TargetListener listener, void *context)
{
    TargetSubscription subscription = {listener, context};
    g_array_append_val(target->listeners, subscription);
}

static bool find_subscription(const Target *target, TargetSubscription wanted, unsigned *index)
{
    for (*index = 0; *index < target->listeners->len; ++*index) {
        TargetSubscription found = g_array_index(target->listeners, TargetSubscription, *index);
        if (found.listener == wanted.listener && found.context == wanted.context)
            return true;
    }
    return false;
}

void target_remove_listener(Target *target, TargetListener listener, void *context)
{
    unsigned index;
    if (find_subscription(target, (TargetSubscription){listener, context}, &index))
        g_array_remove_index(target->listeners, index);
}

static void tell_listeners(Target *target, TargetEvent event)
{
    /* A listener may run a script, which may add and remove listeners. */
    g_autoptr(GArray) subscriptions = g_array_copy(target->listeners);
    for (unsigned i = 0, index; i < subscriptions->len; i++) {
        TargetSubscription subscription = g_array_index(subscriptions, TargetSubscription, i);
        if (find_subscription(target, subscription, &index))
            subscription.listener(target, event, subscription.context);
    }
}

static bool filter_takes_halt(Target *target)
{
    if (!target->halt_filter)
        return false;
    target->filtering = true;
    bool taken = target->halt_filter(target, target->halt_filter_context);
    target->filtering = false;
    return taken && !target->held;
}

/* Without the lock: listeners may wait, and a capture must not wait with them. */
static void announce(Target *target)
{
    TargetState state = target->state, before = target->announced;
    /* While a capture watches, a halt may be its own. It stops watching at one that is not. */
    if (state == before || target->filtering || (state != TARGET_RUNNING && target->watched))
        return;
    if (state == TARGET_HALTED && filter_takes_halt(target))
        return;
    target->announced = state;
    if (state == TARGET_HALTED)
        tell_listeners(target, TARGET_EVENT_HALTED);
    else if (state == TARGET_RUNNING && before != TARGET_UNKNOWN)
        tell_listeners(target, TARGET_EVENT_RESUMED);
}

void target_note_state(Target *target, TargetState state)
{
    TargetState before = target->state;
    target->state = state;
    if (state != TARGET_RUNNING || before == TARGET_RUNNING)
        return;
    if (before == TARGET_HALTED)
        target->held = false;
    target->changes++;
    target->resumes++;
    if (target->on_resume && !target->held) {
        target->watched = true;
        wakeup_signal(target->on_resume);
    }
}

bool target_refresh(Target *target, GError **error)
{
    if (!target_can(target, target->type->refresh, "be polled", error))
        return false;
    LINK_LOCKED(target->lock);
    return target->type->refresh(target, error);
}

bool target_poll(Target *target, GError **error)
{
    if (!target->watched && !target_refresh(target, error))
        return false;
    announce(target);
    return true;
}

bool target_halt(Target *target, GError **error)
{
    if (!target_can(target, target->type->halt, "halt", error))
        return false;
    LINK_LOCKED(target->lock);
    target->watched = false;
    target->changes++;
    target->held = target->type->halt(target, error);
    return target->held;
}

bool target_halt_and_wait(Target *target, GError **error)
{
    if (!target_halt(target, error))
        return false;
    for (Nanoseconds deadline = clock_now() + HALT_TIMEOUT;; clock_sleep(MILLISECOND)) {
        bool last_chance = clock_now() > deadline;
        if (!target_refresh(target, error))
            return false;
        if (target->state == TARGET_HALTED)
            break;
        if (last_chance)
            return fail(error, ERROR_TIMEOUT, "target %s does not halt", target->name);
    }
    announce(target);
    return true;
}

/* It is cleared first, or a software breakpoint could take itself for the original code. */
static bool put_back_lifted(Target *target, GError **error)
{
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        Breakpoint *breakpoint = target->breakpoints->pdata[i];
        if (breakpoint->lifted && !(target->type->clear_breakpoint(target, breakpoint, error) &&
                                    target->type->set_breakpoint(target, breakpoint, error)))
            return false;
        breakpoint->lifted = false;
    }
    return true;
}

/* Comes before every step and resume. */
static bool find_breakpoint_at_pc(Target *target, Breakpoint **breakpoint, GError **error)
{
    uint64_t pc;
    *breakpoint = NULL;
    if (target->breakpoints->len == 0)
        return true;
    if (!put_back_lifted(target, error) || !target_read_pc(target, &pc, error))
        return false;
    *breakpoint = target_find_breakpoint(target, false, pc);
    return true;
}

/* `breakpoint` may be NULL. */
static bool step_past(Target *target, Breakpoint *breakpoint, GError **error)
{
    const TargetType *type = target->type;
    if (!breakpoint)
        return type->step(target, error);
    breakpoint->lifted = true;
    if (!type->clear_breakpoint(target, breakpoint, error))
        return false;
    bool stepped = type->step(target, error);
    breakpoint->lifted = !type->set_breakpoint(target, breakpoint, stepped ? error : NULL);
    return stepped && !breakpoint->lifted;
}

/* The core ran, and is halted again: the listeners are owed both edges. */
static void announce_short_run(Target *target)
{
    if (target->filtering)
        return;
    target->announced = TARGET_RUNNING;
    tell_listeners(target, TARGET_EVENT_RESUMED);
    announce(target);
}

/* Sets *ran, unless the step past a breakpoint has hit a watchpoint. */
static bool resume_core(Target *target, bool *ran, GError **error)
{
    LINK_LOCKED(target->lock);
    Breakpoint *breakpoint;
    if (!target_check_halted(target, error) || !find_breakpoint_at_pc(target, &breakpoint, error) ||
        (breakpoint && !step_past(target, breakpoint, error)))
        return false;
    *ran = !breakpoint || target->halt_reason != HALT_WATCHPOINT;
    if (!*ran)
        return true;
    if (!target->type->resume(target, error))
        return false;
    target_note_state(target, TARGET_RUNNING);
    return true;
}

bool target_step_off_breakpoint(Target *target, GError **error)
{
    LINK_LOCKED(target->lock);
    Breakpoint *breakpoint;
    return find_breakpoint_at_pc(target, &breakpoint, error) &&
           (!breakpoint || step_past(target, breakpoint, error));
}

bool target_resume_quietly(Target *target, GError **error)
{
    bool ran;
    return resume_core(target, &ran, error);
}

bool target_resume(Target *target, GError **error)
{
    if (!target_can(target, target->type->resume, "resume", error))
        return false;
    if (target->filtering && target->held) {
        target->halt_reason = HALT_REQUEST;
        return true;
    }
    bool ran;
    if (!resume_core(target, &ran, error))
        return false;
    if (!ran) {
        announce_short_run(target);
    } else if (target->announced != TARGET_RUNNING) {
        /* Not announce(): a capture may have seen the next halt already. */
        target->announced = TARGET_RUNNING;
        tell_listeners(target, TARGET_EVENT_RESUMED);
    }
    return true;
}

static bool step_core(Target *target, GError **error)
{
    LINK_LOCKED(target->lock);
    Breakpoint *breakpoint;
    if (!target_check_halted(target, error))
        return false;
    target->held = true;
    return find_breakpoint_at_pc(target, &breakpoint, error) &&
           step_past(target, breakpoint, error);
}

bool target_step(Target *target, GError **error)
{
    if (!target_can(target, target->type->step, "step", error) || !step_core(target, error))
        return false;
    announce_short_run(target);
    return true;
}

bool target_catch_breakpoints(Target *target, GError **error)
{
    if (!target_can(target, target->type->catch_breakpoints, "halt at breakpoints", error))
        return false;
    LINK_LOCKED(target->lock);
    return target->type->catch_breakpoints(target, error);
}

void target_stop_catching(Target *target)
{
    if (!target->type->stop_catching)
        return;
    LINK_LOCKED(target->lock);
    target->type->stop_catching(target);
}

bool target_prepare_reset(Target *target, bool halt, GError **error)
{
    if (!target_can(target, true, NULL, error))
        return false;
    LINK_LOCKED(target->lock);
    target->watched = false;
    target->held = true;
    target->changes++;
    bool prepared =
        !target->type->prepare_reset || target->type->prepare_reset(target, halt, error);
    target->state = target->announced = TARGET_RESET;
    return prepared;
}

bool target_soft_reset(Target *target, GError **error)
{
    if (!target_can(target, target->type->soft_reset, "reset without SRST", error))
        return false;
    LINK_LOCKED(target->lock);
    return target->type->soft_reset(target, error);
}

static bool leave_reset(Target *target, GError **error)
{
    LINK_LOCKED(target->lock);
    bool finished = (!target->type->finish_reset || target->type->finish_reset(target, error)) &&
                    target->type->refresh(target, error);
    target->held = false;
    target->changes++;
    return finished;
}

bool target_finish_reset(Target *target, GError **error)
{
    if (!target_can(target, true, NULL, error) || !leave_reset(target, error))
        return false;
    announce(target);
    return true;
}
