/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/capture.h"

#include "capture/fingerprint.h"
#include "capture/runtime/runtime.h"
#include "capture/scheduler.h"
#include "rtos/cores.h"

struct Capture {
    CaptureShared shared;
    GPtrArray *cores; /* CaptureCore */
    LinkLock *lock;   /* of the one link that they share */
    Scheduler *scheduler;
    Totals *totals;
    Runtime *runtime; /* NULL without -calls and -timing */
    char *trouble;

    GThread *thread;
    _Atomic bool stop, ended;
};

static CaptureCore *core_at(const Capture *capture, unsigned index)
{
    return capture->cores->pdata[index];
}

/* The capture's thread. */

/* Whether all are halted, and the caller is about to resume them. */
static bool awaits_resume(Capture *capture)
{
    LINK_LOCKED(capture->lock);
    scheduler_service(capture->scheduler);
    bool awaits = capture->shared.options.run_halted_core;
    for (unsigned i = 0; i < capture->cores->len; i++) {
        const CaptureCore *core = core_at(capture, i);
        awaits &= core->state == CORE_ABSENT ||
                  (core->state == CORE_WAITING && core->target->state == TARGET_HALTED);
    }
    return awaits;
}

static Nanoseconds start_clock(Capture *capture)
{
    while (awaits_resume(capture) && !capture->stop)
        wakeup_wait(capture->shared.wakeup);
    Feed *feed = capture->shared.feed;
    LINK_LOCKED(capture->lock);
    FEED_LOCKED(feed);
    feed->start = clock_now();
    for (unsigned i = 0; i < capture->cores->len; i++)
        core_at(capture, i)->accounting.booked = feed->start;
    return feed->start;
}

static Nanoseconds take_turn(Capture *capture, Nanoseconds end)
{
    LINK_LOCKED(capture->lock);
    return scheduler_take_turn(capture->scheduler, capture->lock, end, &capture->stop);
}

static void stop_clock(Capture *capture)
{
    Feed *feed = capture->shared.feed;
    LINK_LOCKED(capture->lock);
    scheduler_catch_up(capture->scheduler);
    Nanoseconds end = clock_now();
    for (unsigned i = 0; i < capture->cores->len; i++)
        capture_core_finish(core_at(capture, i), end);
    FEED_LOCKED(feed);
    feed->end = end;
}

static void *run(void *context)
{
    Capture *capture = context;
    Nanoseconds duration = capture->shared.options.duration, start = start_clock(capture);
    Nanoseconds end = duration ? start + duration : NEVER;
    while (!capture->stop && clock_now() < end) {
        Nanoseconds harvest = runtime_keep_up(capture->runtime), pause = MIN(end, harvest);
        Nanoseconds due = take_turn(capture, pause);
        if (due == NEVER)
            break;
        if (due > clock_now())
            wakeup_sleep_until(capture->shared.wakeup, MIN(due, pause));
    }
    stop_clock(capture);
    runtime_finish(capture->runtime);
    capture->ended = true;
    g_main_context_wakeup(NULL);
    return NULL;
}

/* Starting. */

/* Fails, for the first core's reason, only if none can be sampled. */
static bool open_cores(Capture *capture, GError **error)
{
    g_autoptr(GError) first_failure = NULL;
    for (unsigned i = 0; i < capture->cores->len; i++) {
        CaptureCore *core = core_at(capture, i);
        g_autoptr(GError) failure = NULL;
        if (capture_core_open(core, &failure)) {
            capture->lock = core->target->lock;
            continue;
        }
        if (capture->cores->len > 1)
            g_message("%s is skipped until it can be sampled: %s", core->target->name,
                      failure->message);
        if (!first_failure)
            first_failure = g_steal_pointer(&failure);
    }
    if (!capture->lock)
        g_propagate_error(error, g_steal_pointer(&first_failure));
    return capture->lock;
}

static bool find_kernels(Capture *capture, const CaptureSubject *subject, GError **error)
{
    for (unsigned i = 0; i < capture->cores->len; i++) {
        CaptureCore *core = core_at(capture, i);
        if (!rtos_find_for_core(subject->kernels, capture->shared.symbols, subject->targets, i,
                                &core->rtos, i == 0 ? error : NULL) &&
            i == 0)
            return false;
        if (core->rtos)
            g_message("Following the tasks of %s on %s", core->rtos->name, core->target->name);
        else
            g_message("The kernel has no current task for %s; if it runs there, say so with "
                      "'profile kernel -target'",
                      core->target->name);
    }
    return true;
}

static bool may_have_interrupts(Target *target)
{
    const ExceptionModel *model = target->type->exceptions;
    uint8_t enabled[4 * INTERRUPT_ENABLE_WORDS], none[sizeof enabled] = {0};
    return !model ||
           !target_read_memory(target, model->enable_registers, 4, enabled, sizeof enabled, NULL) ||
           memcmp(enabled, none, sizeof enabled) != 0;
}

/* Reads what a profile needs to know besides the samples. */
static void inspect_core(Totals *totals, unsigned index, Target *target)
{
    fingerprint_collect(totals, index, target);
    totals_note_interrupts(totals, index, may_have_interrupts(target));
}

/* A core that has gone off is no failure of the capture; a lost probe or chip is. */
static bool close_cores(Capture *capture, GError **error)
{
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    bool chip_answers = false;
    LINK_LOCKED(capture->lock);
    for (unsigned i = 0; i < capture->cores->len; i++) {
        CaptureCore *core = core_at(capture, i);
        GError *failure = NULL;
        if (core->state == CORE_ABSENT)
            continue;
        if (!capture->trouble)
            capture->trouble = g_strdup(capture_core_trouble(core));
        if (capture_core_reach(core))
            inspect_core(capture->totals, i, core->target);
        if (!capture_core_close(core, &failure))
            g_ptr_array_add(failures, failure);
        chip_answers |= !failure || error_is(failure, ERROR_STATE);
    }
    if (failures->len > 0 && !chip_answers)
        g_propagate_error(error, g_ptr_array_steal_index(failures, 0));
    for (unsigned i = 0; i < failures->len; i++)
        g_warning("%s", ((GError *)failures->pdata[i])->message);
    return chip_answers;
}

/* After the cores, so that its interval starts with theirs. Closes them if it fails. */
static bool open_runtime(Capture *capture, GError **error)
{
    const CaptureShared *shared = &capture->shared;
    if (!runtime_wanted(&shared->options))
        return true;
    unsigned first = 0;
    while (core_at(capture, first)->state == CORE_ABSENT)
        first++;
    capture->runtime = runtime_open(core_at(capture, first)->target, shared->symbols,
                                    &shared->options, shared->feed, error);
    if (!capture->runtime)
        close_cores(capture, NULL);
    return capture->runtime;
}

Capture *capture_start(const CaptureSubject *subject, const CaptureOptions *options, GError **error)
{
    if (capture_has_region(options) && subject->targets->len > 1) {
        error_set(error, ERROR_INVALID, "-from and -until follow one core; name it with -targets");
        return NULL;
    }
    Symbols *symbols = symbols_open(subject->elves, error);
    if (!symbols)
        return NULL;
    Capture *capture = g_new(Capture, 1);
    *capture =
        (Capture){.shared = {*options, symbols, feed_new(subject->targets), wakeup_new()},
                  .cores = g_ptr_array_new_with_free_func((GDestroyNotify)capture_core_free)};
    for (unsigned i = 0; i < subject->targets->len; i++)
        g_ptr_array_add(capture->cores, capture_core_new(&capture->shared, i));
    capture->shared.feed->has_stacks = options->stacks;
    capture->scheduler = scheduler_new(capture->cores, options);
    capture->totals = totals_new(capture->shared.feed);

    if ((options->tasks && !find_kernels(capture, subject, error)) || !open_cores(capture, error) ||
        !open_runtime(capture, error)) {
        capture_free(capture);
        return NULL;
    }
    capture->thread = g_thread_new("capture", run, capture);
    return capture;
}

bool capture_ended(const Capture *capture)
{
    return capture->ended;
}

bool capture_stop(Capture *capture, GError **error)
{
    capture->stop = true;
    wakeup_signal(capture->shared.wakeup);
    g_thread_join(capture->thread);
    return close_cores(capture, error) && runtime_check(capture->runtime, error);
}

void capture_collect_calls(Capture *capture)
{
    runtime_harvest(capture->runtime);
}

void capture_collect_fingerprint(Capture *capture, Totals *totals)
{
    LINK_LOCKED(capture->lock);
    for (unsigned i = 0; i < capture->cores->len; i++) {
        const CaptureCore *core = core_at(capture, i);
        if (core->state != CORE_ABSENT && !core->outage && core->target->state != TARGET_RESET)
            inspect_core(totals, i, core->target);
    }
}

Feed *capture_feed(const Capture *capture)
{
    return capture->shared.feed;
}

Totals *capture_totals(const Capture *capture)
{
    return capture->totals;
}

const char *capture_trouble(const Capture *capture)
{
    return capture->trouble;
}

void capture_free(Capture *capture)
{
    runtime_free(capture->runtime);
    scheduler_free(capture->scheduler);
    g_ptr_array_unref(capture->cores);
    totals_free(capture->totals);
    feed_free(capture->shared.feed);
    wakeup_free(capture->shared.wakeup);
    symbols_free(capture->shared.symbols);
    g_free(capture->trouble);
    g_free(capture);
}
