/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/core.h"

#include "capture/annotate/stacks.h"
#include "capture/core_private.h"

#include <inttypes.h>

/* How soon a failed link, or a core that does not run, is first tried again. */
#define FIRST_RETRY MILLISECOND

/* How often a core that was off at the start is tried again. */
#define JOIN_INTERVAL (200 * MILLISECOND)

#define ROUND_TRIP_TRIES 4

/* The claim. */

static void on_change(Claim *claim, bool resumed)
{
    CaptureCore *core = (CaptureCore *)claim;
    core->needs_prepare = core->needs_service = true;
    if (resumed && core->region)
        region_note_resume(core->region);
    wakeup_signal(core->shared->wakeup);
}

static void request_resume(Claim *claim, bool after_semihosting)
{
    CaptureCore *core = (CaptureCore *)claim;
    if (after_semihosting && core->cause == GAP_HALTED)
        core->cause = GAP_SEMIHOSTING;
    core->resume_request = RESUME_WANTED;
    on_change(claim, false);
}

static bool await_resume(Claim *claim, bool *taken, GError **error)
{
    CaptureCore *core = (CaptureCore *)claim;
    while (core->resume_request != RESUME_ANSWERED)
        wakeup_wait(core->resume_answered);
    *taken = core->resume_taken;
    GError *failure = g_steal_pointer(&core->resume_failure);
    core->resume_request = RESUME_NONE;
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

void core_answer_resume(CaptureCore *core, bool taken, const GError *failure)
{
    if (core->resume_request != RESUME_WANTED)
        return;
    core->resume_taken = taken;
    core->resume_failure = failure ? g_error_copy(failure) : NULL;
    core->resume_request = RESUME_ANSWERED;
    wakeup_signal(core->resume_answered);
}

/* Opening. */

CaptureCore *capture_core_new(const CaptureShared *shared, unsigned index)
{
    CaptureCore *core = g_new(CaptureCore, 1);
    *core = (CaptureCore){.claim = {on_change, request_resume, await_resume},
                          .shared = shared,
                          .target = shared->feed->cores[index].target,
                          .accounting = {.feed = shared->feed, .core = index},
                          .cause = GAP_RESET,
                          .resume_answered = wakeup_new()};
    return core;
}

static void free_annotators(CaptureCore *core)
{
    g_clear_pointer(&core->region, region_free);
    g_clear_pointer(&core->watches, watches_free);
    g_clear_pointer(&core->context, context_free);
    g_clear_pointer(&core->stacks, stacks_free);
}

void capture_core_free(CaptureCore *core)
{
    free_annotators(core);
    g_clear_pointer(&core->rtos, rtos_free);
    wakeup_free(core->resume_answered);
    g_clear_error(&core->outage);
    g_free(core->trouble);
    g_free(core);
}

static bool open_annotators(CaptureCore *core, GError **error)
{
    const CaptureOptions *options = &core->shared->options;
    Symbols *symbols = core->shared->symbols;
    Target *target = core->target;
    Source *source = core->source;
    if (options->exceptions && !target->type->exceptions)
        return fail(error, ERROR_UNSUPPORTED, "-exceptions needs a Cortex-M, and %s is of type %s",
                    target->name, target->type->name);
    bool reads_context =
        core->rtos || ((options->tasks || options->exceptions) && target->type->exceptions);
    bool watches = options->watches[0] && core->accounting.core == 0;
    return (!options->stacks ||
            (core->stacks = stacks_open(source, symbols, options->stack_memory, error))) &&
           (!reads_context || (core->context = context_open(source, symbols, core->rtos,
                                                            options->stack_memory, error))) &&
           (!watches || (core->watches = watches_open(source, symbols, options->watches, error))) &&
           (!capture_has_region(options) ||
            (core->region = region_open(target, symbols, options, &core->accounting, error)));
}

bool capture_core_open(CaptureCore *core, GError **error)
{
    Target *target = core->target;
    Feed *feed = core->shared->feed;
    core->next_try = clock_now() + JOIN_INTERVAL;
    if (!target_refresh(target, error))
        return false;
    /* A lone core is waited for. One among others is left out, so that the user hears of it. */
    if (feed->core_count > 1 && target->state == TARGET_RESET)
        return fail(error, ERROR_STATE, "it is held in reset");
    LINK_LOCKED(target->lock);
    if (!(core->source = source_open(target, &core->shared->options, error)))
        return false;
    FeedCore *fed = &feed->cores[core->accounting.core];
    core->source->request.sleep = fed->sleep;
    core->source->request.symbols = core->shared->symbols;
    /* The claim comes first, since the core may reach a border as soon as that is armed. */
    target_claim(target, &core->claim);
    if (!open_annotators(core, error)) {
        free_annotators(core);
        source_close(g_steal_pointer(&core->source), NULL);
        target_release(target);
        return false;
    }
    core->state = CORE_WAITING;
    core->cause = target->state == TARGET_HALTED ? GAP_HALTED : core->cause;
    FEED_LOCKED(feed);
    fed->method = core->source->method->name;
    fed->sees_sleep = core->source->sees_sleep;
    return true;
}

static bool replace_source(CaptureCore *core, GError **error)
{
    Feed *feed = core->shared->feed;
    Source *next = source_open_successor(core->source, &core->shared->options, error);
    if (!next)
        return false;
    free_annotators(core);
    bool closed = source_close(core->source, error);
    FeedCore *fed = &feed->cores[core->accounting.core];
    core->source = next;
    next->request.sleep = fed->sleep;
    core->needs_prepare = true;
    closed &= open_annotators(core, closed ? error : NULL);
    FEED_LOCKED(feed);
    fed->method = MIXED_METHOD;
    fed->sees_sleep = next->sees_sleep;
    return closed;
}

/* Servicing. */

void core_note_trouble(CaptureCore *core, const GError *failure)
{
    g_debug("[%s] %s", core->target->name, failure->message);
    g_free(core->trouble);
    core->trouble = g_strdup(failure->message);
    core->needs_prepare = true;
}

void core_book_wait(CaptureCore *core, Nanoseconds end)
{
    if (core->in_border_halt)
        accounting_add_run(&core->accounting, (Run){.end = end, .stopped = INT64_MAX}, NULL);
    else
        accounting_add_gap(&core->accounting, end, core->cause);
}

void core_wait_for(CaptureCore *core, GapCause cause, Nanoseconds longest_delay)
{
    core->state = CORE_WAITING;
    core->cause = cause;
    core->in_border_halt = false;
    core->next_try = clock_now() + MIN(core->retry_delay, longest_delay);
    core->retry_delay = CLAMP(2 * core->retry_delay, FIRST_RETRY, SLOWEST_RETRY);
}

/* The debugger tells when the core runs again, so this only wakes up to book the time. */
static void wait_for_debugger(CaptureCore *core)
{
    core->retry_delay = SLOWEST_RETRY;
    core_wait_for(core, core->target->state == TARGET_RESET ? GAP_RESET : GAP_HALTED,
                  SLOWEST_RETRY);
    core->retry_delay = 0;
}

static bool read_status(CaptureCore *core, CoreStatus *status, GError **error)
{
    Source *source = core->source;
    const BatchOps *batches = core->target->type->batches;
    for (unsigned tries = source->round_trip ? 1 : ROUND_TRIP_TRIES; tries > 0; tries--) {
        g_autoptr(Batch) batch = batch_new();
        if (batches->begin)
            batches->begin(core->target, batch);
        batches->add_status(core->target, batch);
        Nanoseconds start = clock_now();
        batches->submit(core->target, batch);
        if (!batches->collect(core->target, batch, error))
            return false;
        Nanoseconds taken = clock_now() - start;
        Nanoseconds on_wire =
            (Nanoseconds)batch->accesses->len * batches->access_time(core->target);
        source->round_trip = MIN(source->round_trip ?: INT64_MAX, MAX(taken - 2 * on_wire, 1));
        *status = batches->decode_status(core->target, &g_array_index(batch->words, uint32_t, 0),
                                         batch->reads);
    }
    return true;
}

/* The cycle counter is read before a halted core is moved, so that no cycle goes uncounted. */
static bool read_counter(CaptureCore *core, CoreStatus *status, GError **error)
{
    if (!read_status(core, status, error))
        return false;
    if (status->has_cycles)
        accounting_add_cycles(&core->accounting, status->cycles);
    return true;
}

static bool prepare(CaptureCore *core, GError **error)
{
    if (core->needs_prepare && !core->source->method->prepare(core->source, error))
        return false;
    core->needs_prepare = false;
    return true;
}

/* The first time, this also measures the round trip, on which the cost of a sample may rest. */
static bool prepare_to_sample(CaptureCore *core, GError **error)
{
    CoreStatus status;
    if (!core->source->round_trip) {
        if (!prepare(core, error) || !read_counter(core, &status, error))
            return false;
        core->needs_prepare = true;
    }
    return prepare(core, error);
}

/* Prepares the source if need be, and brings Target.state up to date. */
static bool reach(CaptureCore *core)
{
    Target *target = core->target;
    GError *failure = NULL;
    if ((!core->source->unfit || replace_source(core, &failure)) && prepare(core, &failure) &&
        target_refresh(target, &failure)) {
        if (core->outage)
            g_message("[%s] contact is back; the gap is left out of the profile", target->name);
        g_clear_error(&core->outage);
        return true;
    }
    core_note_trouble(core, failure);
    if (core->outage) {
        g_error_free(failure);
    } else {
        g_warning("[%s] sampling is interrupted: %s", target->name, failure->message);
        core->outage = failure;
    }
    return false;
}

static bool is_inside(const CaptureCore *core)
{
    return !core->region || region_inside(core->region);
}

static bool start_resuming(CaptureCore *core, GError **error)
{
    if (!prepare_to_sample(core, error))
        return false;
    core->state = CORE_RESUMING;
    core->running_since = clock_now();
    core->retry_delay = core->stall = 0;
    return true;
}

static bool end_region(CaptureCore *core, GError **error)
{
    /* The breakpoints go at once, since nobody may come to stop the capture. */
    if (!region_disarm(core->region, error))
        return false;
    core_book_wait(core, clock_now());
    core_wait_for(core, GAP_OUTSIDE, 0);
    core->state = CORE_DONE;
    target_release(core->target);
    return true;
}

static bool handle_halt(CaptureCore *core, GError **error)
{
    CoreStatus status;
    bool ours = false;
    if (core->region) {
        if (core->cause == GAP_OUTSIDE)
            core_book_wait(core, clock_now());
        core->needs_prepare |= !core->source->round_trip;
        if (!read_counter(core, &status, error) || !region_note_halt(core->region, &ours, error))
            return false;
    }
    bool at_border = ours || (core->region && region_done(core->region));
    if (at_border && !core->in_border_halt)
        accounting_add_run(&core->accounting, (Run){.halts = 1}, NULL);
    core->in_border_halt = at_border;
    if (core->region && region_done(core->region))
        return end_region(core, error);
    if (!ours) {
        wait_for_debugger(core);
        target_hand_over(core->target);
    } else if (is_inside(core)) {
        /* A pass may be over within a round trip, so the samples have to travel with the resume. */
        return start_resuming(core, error);
    } else {
        if (!target_resume_quietly(core->target, error))
            return false;
        core_book_wait(core, clock_now());
        core_wait_for(core, GAP_OUTSIDE, 0);
    }
    return true;
}

static bool handle_running(CaptureCore *core, GError **error)
{
    if (core->region && region_done(core->region))
        return end_region(core, error);
    if (!is_inside(core)) { /* it heads for a breakpoint, where it would stand and wait */
        core_book_wait(core, clock_now());
        core_wait_for(core, GAP_OUTSIDE, FIRST_RETRY);
        return true;
    }
    CoreStatus status;
    if (!prepare_to_sample(core, error) || !read_status(core, &status, error))
        return false;
    if (status.locked_up) {
        core_wait_for(core, GAP_LOCKUP, SLOWEST_RETRY);
        return true;
    }
    accounting_forget_cycles(&core->accounting);
    if (core->state != CORE_SAMPLING) {
        core_book_wait(core, clock_now());
        core->state = CORE_SAMPLING;
        core->in_border_halt = false;
        core->running_since = clock_now();
        core->stall = 0;
    }
    return true;
}

static bool act_on_state(CaptureCore *core, GError **error)
{
    TargetState state = core->target->state;
    switch (state) {
    case TARGET_RUNNING:
        return handle_running(core, error);
    case TARGET_HALTED:
        return handle_halt(core, error);
    default:
        core_wait_for(core, GAP_RESET, SLOWEST_RETRY);
        target_hand_over(core->target);
        return true;
    }
}

static bool is_with_debugger(const CaptureCore *core)
{
    const Target *target = core->target;
    return target->owner == OWNER_DEBUGGER ||
           (target->owner == OWNER_NONE && target->state == TARGET_HALTED);
}

static void service_open_core(CaptureCore *core)
{
    g_autoptr(GError) failure = NULL;
    if (core->resume_request == RESUME_WANTED) {
        if (is_inside(core) && start_resuming(core, &failure))
            return;
        core_answer_resume(core, false, NULL);
    }
    if (is_with_debugger(core)) {
        wait_for_debugger(core);
    } else if (!reach(core)) {
        /* The capture stays the owner: the core may be in a halt that is ours to end. */
        core_wait_for(core, GAP_LINK, SLOWEST_RETRY);
        core->state = core->target->lost ? CORE_DONE : core->state;
    } else if (!act_on_state(core, failure ? NULL : &failure)) {
        core_note_trouble(core, failure);
        core_wait_for(core, GAP_LINK, SLOWEST_RETRY);
    }
    if (core->state == CORE_WAITING && core->cause != GAP_HALTED)
        core_book_wait(core, clock_now());
}

Nanoseconds capture_core_service_due(const CaptureCore *core)
{
    if (core->state == CORE_DONE || capture_core_is_ready(core))
        return INT64_MAX;
    return core->needs_service ? 0 : core->next_try;
}

void capture_core_service(CaptureCore *core)
{
    /* A halt that has lasted this long is not one for semihosting. */
    if (core->state != CORE_SAMPLING && !core->needs_service)
        core_book_wait(core, clock_now());
    if (core->state != CORE_ABSENT || capture_core_open(core, NULL))
        service_open_core(core);
    core->needs_service = false;
}

bool capture_core_expects_stop(const CaptureCore *core)
{
    return core->target->breakpoints->len > 0 || core->target->halt_handler;
}

/* Closing. */

void capture_core_finish(CaptureCore *core, Nanoseconds end)
{
    if (core->state == CORE_SAMPLING && !is_with_debugger(core))
        accounting_add_run(&core->accounting, (Run){.end = end}, NULL);
    else
        core_book_wait(core, end);
    core->claim.request_resume = NULL;
    core_answer_resume(core, false, NULL);
}

static bool reach_again(void *context, GError **error)
{
    CaptureCore *core = context;
    if (!reach(core))
        g_propagate_error(error, g_error_copy(core->outage));
    return !core->outage;
}

bool capture_core_reach(CaptureCore *core)
{
    /* No later service will retry, and one glitch is no loss of contact. */
    bool fine = (capture_core_is_ready(core) || is_with_debugger(core)) && !core->outage;
    return fine || reach(core) || target_retry(reach_again, core, NULL);
}

const char *capture_core_trouble(const CaptureCore *core)
{
    if (core->region && !region_entered(core->region))
        return "the core never reached the place that -from names";
    return core->trouble ?: core->source->trouble;
}

/* Nobody has asked for such a halt, so the user may not know of it. */
static void warn_of_lasting_halt(const CaptureCore *core)
{
    Target *target = core->target;
    uint64_t pc;
    if (core->accounting.ran > 0 && target->state == TARGET_HALTED && !target->halt_handler &&
        target->halt_reason == HALT_BREAKPOINT && !core->region &&
        target_read_pc(target, &pc, NULL) && !target_find_breakpoint(target, false, pc))
        g_warning("[%s] the core stopped at a breakpoint instruction at 0x%08" PRIx64 ", and "
                  "stayed there. If the firmware uses semihosting, run 'arm semihosting enable'",
                  target->name, pc);
}

bool capture_core_close(CaptureCore *core, GError **error)
{
    Target *target = core->target;
    GError **report = core->outage ? NULL : error;
    warn_of_lasting_halt(core);
    bool closed = !core->region || region_disarm(core->region, report);
    if (core->region && region_never_left(core->region))
        g_warning("[%s] the core never reached the place that -until names", target->name);
    closed &= source_close(g_steal_pointer(&core->source), closed ? report : NULL);
    target_release(target);
    if (core->outage)
        return fail(error, core->outage->code, "lost contact with %s: %s", target->name,
                    core->outage->message);
    return closed || fail_within(error, "cannot restore the debug state of %s: ", target->name);
}
