/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/capture.h"

#include "sampler/lane.h"
#include "sampler/method.h"

#define NEVER INT64_MAX

struct Capture {
    Target *target;
    bool resumed_core;
    Nanoseconds duration;

    Results *results;
    Lane *lane;
    char *trouble;

    GThread *thread;
    Wakeup *wakeup;
    _Atomic bool stop, ended;
};

static void *sample(void *context)
{
    Capture *capture = context;
    results_start_clock(capture->results);
    Nanoseconds end = capture->duration ? clock_now() + capture->duration : NEVER;
    while (!capture->stop && clock_now() < end) {
        Nanoseconds next_turn = lane_take_turn(capture->lane, end, &capture->stop);
        if (next_turn > clock_now())
            wakeup_sleep_until(capture->wakeup, MIN(next_turn, end));
    }
    lane_finish(capture->lane);
    results_stop_clock(capture->results);
    capture->ended = true;
    g_main_context_wakeup(NULL);
    return NULL;
}

Capture *capture_start(Target *target, const CaptureOptions *options, GError **error)
{
    if (!target_poll(target, error))
        return NULL;
    const char *method;
    Source *source = method_open(target, options->method, &method, error);
    if (!source)
        return NULL;

    Capture *capture = g_new(Capture, 1);
    *capture = (Capture){.target = target,
                         .duration = options->duration,
                         .results = results_new(method),
                         .wakeup = wakeup_new()};
    capture->lane = lane_new(source, options, capture->results, capture->wakeup);
    capture->thread = g_thread_new("capture", sample, capture);

    /* Last, so that the first thing that the core does is sampled too. */
    if (options->run_halted_core && target->state == TARGET_HALTED) {
        if (!target_resume(target, error)) {
            capture_stop(capture, NULL);
            capture_free(capture);
            return NULL;
        }
        capture->resumed_core = true;
    }
    return capture;
}

bool capture_ended(const Capture *capture)
{
    return capture->ended;
}

bool capture_stop(Capture *capture, GError **error)
{
    capture->stop = true;
    wakeup_signal(capture->wakeup);
    g_thread_join(capture->thread);

    capture->trouble = g_strdup(lane_trouble(capture->lane));
    bool clean = lane_close(capture->lane, error);
    if (capture->resumed_core && capture->target->state != TARGET_HALTED)
        clean &= target_halt_and_wait(capture->target, clean ? error : NULL);
    return clean;
}

void capture_collect_witnesses(Capture *capture)
{
    lane_collect_witnesses(capture->lane);
}

Results *capture_results(const Capture *capture)
{
    return capture->results;
}

const char *capture_trouble(const Capture *capture)
{
    return capture->trouble;
}

void capture_free(Capture *capture)
{
    wakeup_free(capture->wakeup);
    results_free(capture->results);
    g_free(capture->trouble);
    g_free(capture);
}
