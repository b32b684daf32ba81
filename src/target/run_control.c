/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halting, resuming and resetting, who owns the core meanwhile, and telling the listeners. */
#include "target/type.h"

#define HALT_TIMEOUT SECOND

/* Listeners. */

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

static bool handler_takes_halt(Target *target)
{
    if (!target->halt_handler)
        return false;
    target->in_halt_handler = true;
    bool taken = target->halt_handler(target, target->halt_handler_context);
    target->in_halt_handler = false;
    return taken && target->owner != OWNER_DEBUGGER;
}

static void halt_group(Target *target);

/* The state that the listeners may hear of. A halt under a capture may be the capture's own. */
static TargetState public_state(const Target *target)
{
    LINK_LOCKED(target->lock);
    bool hidden = target->owner == OWNER_CAPTURE && target->state != TARGET_RUNNING;
    return hidden ? target->announced : target->state;
}

/* Without the lock: listeners may wait, and a capture must not wait with them. */
void target_announce(Target *target)
{
    /* The lock is not worth taking from a capture for a core that is known to run. */
    if (target->in_halt_handler ||
        (target->owner == OWNER_CAPTURE && target->announced == TARGET_RUNNING))
        return;
    TargetState state = public_state(target), before = target->announced;
    if (state == before || (state == TARGET_HALTED && handler_takes_halt(target)))
        return;
    target->announced = state;
    if (state == TARGET_HALTED && before == TARGET_RUNNING)
        halt_group(target);
    if (state == TARGET_HALTED)
        tell_listeners(target, TARGET_EVENT_HALTED);
    else if (state == TARGET_RUNNING && before != TARGET_UNKNOWN)
        tell_listeners(target, TARGET_EVENT_RESUMED);
}

/* Ownership. */

static void tell_capture(Target *target, bool resumed)
{
    if (target->claim)
        target->claim->on_change(target->claim, resumed);
}

void target_note_change(Target *target)
{
    tell_capture(target, false);
}

static void take_for_debugger(Target *target)
{
    target->owner = OWNER_DEBUGGER;
    target_note_change(target);
}

static void give_up(Target *target)
{
    target->owner = target->claim && target->state == TARGET_RUNNING ? OWNER_CAPTURE : OWNER_NONE;
}

void target_note_state(Target *target, TargetState state)
{
    TargetState before = target->state;
    target->state = state;
    if (state != TARGET_RUNNING || before == TARGET_RUNNING)
        return;
    /* Out of a reset the debugger gives the core up only when it has finished. */
    if (before == TARGET_HALTED || target->owner != OWNER_DEBUGGER)
        give_up(target);
    tell_capture(target, true);
}

void target_claim(Target *target, Claim *claim)
{
    target->claim = claim;
    if (target->owner == OWNER_NONE)
        give_up(target);
    target_note_change(target);
}

static gboolean announce_later(void *target)
{
    target_announce(target);
    return G_SOURCE_REMOVE;
}

void target_hand_over(Target *target)
{
    if (target->owner != OWNER_CAPTURE)
        return;
    target->owner = OWNER_NONE;
    g_idle_add_full(G_PRIORITY_DEFAULT, announce_later, target, NULL);
}

void target_release(Target *target)
{
    target->claim = NULL;
    target_hand_over(target);
}

/* Polling. */

bool target_refresh(Target *target, GError **error)
{
    if (!target_can(target, target->type->refresh, "be polled", error))
        return false;
    LINK_LOCKED(target->lock);
    return target->type->refresh(target, error);
}

bool target_poll(Target *target, GError **error)
{
    if (target->owner != OWNER_CAPTURE && !target_refresh(target, error))
        return false;
    target_announce(target);
    return true;
}

/* Halting. */

static bool request_halt(Target *target, GError **error)
{
    if (!target_can(target, target->type->halt, "halt", error))
        return false;
    LINK_LOCKED(target->lock);
    take_for_debugger(target);
    if (target->type->halt(target, error))
        return true;
    give_up(target);
    return false;
}

static bool await_halt(Target *target, GError **error)
{
    for (Nanoseconds deadline = clock_now() + HALT_TIMEOUT;; clock_sleep(MILLISECOND)) {
        bool last_chance = clock_now() > deadline;
        if (!target_refresh(target, error))
            return false;
        if (target->state == TARGET_HALTED)
            return true;
        if (last_chance)
            return fail(error, ERROR_TIMEOUT, "target %s does not halt", target->name);
    }
}

/* The others of its group that the listeners take to be in that state, or will once they hear. */
static GPtrArray *siblings_in(const Target *target, TargetState state)
{
    GPtrArray *siblings = g_ptr_array_new();
    for (unsigned i = 0; target->group && i < target->group->len; i++) {
        Target *sibling = target->group->pdata[i];
        TargetState known =
            sibling->announced == TARGET_UNKNOWN ? sibling->state : sibling->announced;
        if (sibling != target && sibling->examined && known == state)
            g_ptr_array_add(siblings, sibling);
    }
    return siblings;
}

/* A sibling that fails is off or in reset, which polling reports. */
static void request_sibling_halts(const GPtrArray *siblings)
{
    for (unsigned i = 0; i < siblings->len; i++) {
        Target *sibling = siblings->pdata[i];
        if (sibling->owner != OWNER_DEBUGGER)
            request_halt(sibling, NULL);
    }
}

/* All are halted before any listener hears of one. */
static void halt_group(Target *target)
{
    g_autoptr(GPtrArray) siblings = siblings_in(target, TARGET_RUNNING);
    request_sibling_halts(siblings);
    for (unsigned i = 0; i < siblings->len; i++) {
        if (((Target *)siblings->pdata[i])->owner == OWNER_DEBUGGER)
            await_halt(siblings->pdata[i], NULL);
    }
    for (unsigned i = 0; i < siblings->len; i++)
        target_announce(siblings->pdata[i]);
}

bool target_halt(Target *target, GError **error)
{
    g_autoptr(GPtrArray) siblings = siblings_in(target, TARGET_RUNNING);
    if (!request_halt(target, error))
        return false;
    request_sibling_halts(siblings);
    return true;
}

bool target_halt_quietly(Target *target, GError **error)
{
    if (target->state == TARGET_HALTED)
        return true;
    target->announced = TARGET_UNKNOWN; /* so that its group is left as it is */
    return request_halt(target, error) && await_halt(target, error);
}

/* Stepping and resuming. */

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

/* Sets *may_run, unless the step has hit a watchpoint. */
static bool step_off_breakpoint(Target *target, bool *may_run, GError **error)
{
    LINK_LOCKED(target->lock);
    Breakpoint *breakpoint;
    if (!target_check_halted(target, error) || !find_breakpoint_at_pc(target, &breakpoint, error) ||
        (breakpoint && !step_past(target, breakpoint, error)))
        return false;
    *may_run = !breakpoint || target->halt_reason != HALT_WATCHPOINT;
    return true;
}

bool target_step_off_breakpoint(Target *target, GError **error)
{
    bool may_run;
    return step_off_breakpoint(target, &may_run, error);
}

static bool resume_now(Target *target, GError **error)
{
    LINK_LOCKED(target->lock);
    if (!target->type->resume(target, error))
        return false;
    target_note_state(target, TARGET_RUNNING);
    return true;
}

bool target_resume_quietly(Target *target, GError **error)
{
    bool may_run;
    return step_off_breakpoint(target, &may_run, error) && (!may_run || resume_now(target, error));
}

static Claim *offer_resume(Target *target)
{
    LINK_LOCKED(target->lock);
    Claim *claim = target->claim;
    if (!claim || !claim->request_resume)
        return NULL;
    claim->request_resume(claim, target->in_halt_handler);
    return claim;
}

/* A capture sends its first samples along with the resume, or it would miss what comes first. */
static bool set_running(Target *target, GError **error)
{
    Claim *claim = offer_resume(target);
    bool taken = false;
    return (!claim || claim->await_resume(claim, &taken, error)) &&
           (taken || resume_now(target, error));
}

/* The core ran, and is halted again: the listeners are owed both edges. */
static void announce_short_run(Target *target)
{
    if (target->in_halt_handler)
        return;
    tell_listeners(target, TARGET_EVENT_RESUMED);
    target->announced = TARGET_UNKNOWN; /* so that its group is left as it is */
    target_announce(target);
}

static void announce_resume(Target *target)
{
    /* Not target_announce(): a capture may have seen the next halt already. */
    if (target->announced == TARGET_RUNNING)
        return;
    target->announced = TARGET_RUNNING;
    tell_listeners(target, TARGET_EVENT_RESUMED);
}

/* All leave their breakpoints before any runs, since a step lifts one that the others share. */
static bool resume_cores(const GPtrArray *cores, GError **error)
{
    for (unsigned i = 0; i < cores->len; i++) {
        bool may_run;
        if (!step_off_breakpoint(cores->pdata[i], &may_run, error))
            return false;
        for (unsigned j = 0; !may_run && j < cores->len; j++)
            announce_short_run(cores->pdata[j]);
        if (!may_run)
            return true;
    }
    unsigned running = 0;
    while (running < cores->len && set_running(cores->pdata[running], error))
        running++;
    for (unsigned i = 0; i < running; i++)
        announce_resume(cores->pdata[i]);
    return running == cores->len;
}

bool target_resume(Target *target, GError **error)
{
    if (!target_can(target, target->type->resume, "resume", error) ||
        !target_check_halted(target, error))
        return false;
    if (target->in_halt_handler && target->owner == OWNER_DEBUGGER) {
        target->halt_reason = HALT_REQUEST;
        return true;
    }
    /* A halt that a handler deals with never stopped the group. */
    g_autoptr(GPtrArray) cores =
        target->in_halt_handler ? g_ptr_array_new() : siblings_in(target, TARGET_HALTED);
    for (unsigned i = cores->len; i-- > 0;) {
        Target *sibling = cores->pdata[i];
        if (!target_refresh(sibling, NULL) || sibling->state != TARGET_HALTED)
            g_ptr_array_remove_index(cores, i);
    }
    g_ptr_array_add(cores, target);
    return resume_cores(cores, error);
}

static bool step_core(Target *target, GError **error)
{
    LINK_LOCKED(target->lock);
    Breakpoint *breakpoint;
    if (!target_check_halted(target, error))
        return false;
    take_for_debugger(target);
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

/* Resetting. */

bool target_prepare_reset(Target *target, bool halt, GError **error)
{
    if (!target_can(target, true, NULL, error))
        return false;
    LINK_LOCKED(target->lock);
    take_for_debugger(target);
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
    give_up(target);
    target_note_change(target);
    return finished;
}

bool target_finish_reset(Target *target, GError **error)
{
    if (!target_can(target, true, NULL, error) || !leave_reset(target, error))
        return false;
    target_announce(target);
    return true;
}
