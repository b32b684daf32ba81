/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a burst of a core comes to: samples, run time and gaps, and the core's next state. */
#include "capture/core_private.h"

static void fail_burst(CaptureCore *core, const GError *failure)
{
    core_note_trouble(core, failure);
    if (core->state == CORE_SAMPLING)
        core_wait_for(core, GAP_LINK, SLOWEST_RETRY);
}

bool capture_core_submit(CaptureCore *core, Burst *burst)
{
    g_autoptr(GError) failure = NULL;
    if (!core->source->method->submit(core->source, burst, &failure)) {
        core_answer_resume(core, true, failure);
        core->state = CORE_SAMPLING;
        fail_burst(core, failure);
        return false;
    }
    if (burst->plan.resumes) {
        target_note_state(core->target, TARGET_RUNNING);
        core->needs_prepare = core->needs_service = false;
        core->state = CORE_SAMPLING;
    }
    return true;
}

/* A sample can catch the core at a breakpoint just before that halts it, which is no run time. */
static void drop_sample_at_breakpoint(const CaptureCore *core, Burst *burst)
{
    GArray *samples = burst->outcome.samples;
    if (burst->outcome.core_stopped && samples->len > 0 &&
        target_find_breakpoint(core->target, false, burst_sample(burst, samples->len - 1)->pc))
        g_array_set_size(samples, samples->len - 1);
}

static void annotate(CaptureCore *core, Burst *burst, bool failed)
{
    Feed *feed = core->shared->feed;
    SleepDetector *sleep = feed->cores[core->accounting.core].sleep;
    drop_sample_at_breakpoint(core, burst);
    if (core->context)
        context_complete(core->context, burst, failed, sleep);
    FEED_LOCKED(feed);
    feed->cores[core->accounting.core].clock_stops_in_sleep |= burst->outcome.status.clock_stands;
    sleep_detector_add(sleep, burst->outcome.sleep_checks, burst->outcome.samples);
}

static void book_run(CaptureCore *core, Burst *burst, BurstTime time, bool failed)
{
    Accounting *accounting = &core->accounting;
    Outcome *outcome = &burst->outcome;
    Run run = {.end =
                   time.start + (Nanoseconds)(time.scale * (double)burst_run_length(burst, failed)),
               .stopped = outcome->stopped,
               .unsampled = outcome->unsampled,
               .halts = outcome->halts,
               .lost = outcome->lost};
    /* Samples that waited in the probe during a stall make up for it. */
    Nanoseconds uncovered =
        run.end - accounting->booked - run.stopped - samples_weight(outcome->samples);
    accounting_add_gap(accounting, accounting->booked + MIN(core->stall, uncovered), GAP_HOST);
    core->stall = 0;

    Nanoseconds earliest = MIN(accounting->booked, run.end);
    for (unsigned i = 0; i < outcome->samples->len; i++) {
        Sample *sample = burst_sample(burst, i);
        Nanoseconds instant = time.start + (Nanoseconds)(time.scale * (double)sample->time);
        sample->time = CLAMP(instant, earliest, run.end);
    }
    accounting_add_run(accounting, run, outcome->samples);
}

void capture_core_book(CaptureCore *core, Burst *burst, BurstTime time, const GError *failure)
{
    const Outcome *outcome = &burst->outcome;
    if (burst->plan.resumes) {
        core_book_wait(core, time.start);
        core->running_since = time.start;
        core->in_border_halt = false;
        core_answer_resume(core, true, outcome->resumed ? NULL : failure);
    }
    /* A burst behind one that saw the core stop, or failed, stands for no time. */
    if (core->state != CORE_SAMPLING) {
        accounting_add_run(&core->accounting, (Run){.halts = outcome->halts, .lost = outcome->lost},
                           NULL);
        core->needs_prepare |= failure || outcome->status.needs_prepare;
        return;
    }
    annotate(core, burst, failure);
    book_run(core, burst, time, failure);
    if (outcome->status.has_cycles)
        accounting_add_cycles(&core->accounting, outcome->status.cycles);
    if (core->watches)
        watches_complete(core->watches, burst, &core->accounting);

    if (failure) {
        fail_burst(core, failure);
        return;
    }
    if (outcome->samples->len > 0 || outcome->core_stopped)
        core->retry_delay = 0;
    core->needs_prepare |= outcome->status.needs_prepare;
    core->needs_service |=
        outcome->status.needs_prepare || outcome->core_stopped || core->source->unfit;
    if (!outcome->core_stopped)
        return;
    /* It follows a longer run at once, and shorter ones slowly. */
    core->usual_run = MAX(core->accounting.booked - core->running_since, core->usual_run * 4 / 5);
    core_wait_for(core, outcome->status.locked_up ? GAP_LOCKUP : GAP_HALTED, 0);
}
