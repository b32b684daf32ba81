/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/profiler.h"

#include "capture/capture.h"
#include "capture/code_history.h"
#include "rtos/threadx.h"

#include <inttypes.h>

struct Profiler {
    Capture *capture; /* NULL between runs */
    Totals *recent;   /* NULL until something takes the recent samples */
    Profile *untaken; /* what `recent` held when its run ended, or NULL */

    /* Of the runs that are over, and of code that has been written over. */
    CodeHistory *history; /* NULL until the first write */
    Profile *profile;
    ProfilerStatus status;
    char *trouble;
};

Profiler *profiler_new(void)
{
    Profiler *profiler = g_new0(Profiler, 1);
    profiler_reset(profiler);
    return profiler;
}

void profiler_free(Profiler *profiler)
{
    profiler_stop(profiler, NULL);
    profile_free(profiler->profile);
    profile_free(profiler->untaken);
    g_clear_pointer(&profiler->history, code_history_free);
    g_free(profiler->trouble);
    g_free(profiler);
}

bool profiler_start(Profiler *profiler, const CaptureSubject *subject,
                    const CaptureOptions *options, GError **error)
{
    if (profiler->capture)
        return fail(error, ERROR_STATE, "a capture is running already");
    profiler->capture = capture_start(subject, options, error);
    return profiler->capture;
}

bool profiler_active(const Profiler *profiler)
{
    return profiler->capture;
}

bool profiler_ended(Profiler *profiler)
{
    return profiler->capture && capture_ended(profiler->capture);
}

/* A gmon file has no place for this. */
static void warn_of_call_gaps(const Profile *profile)
{
    g_auto(GStrv) lines = describe_call_gaps(&profile->call_gaps);
    for (char **line = lines; *line; line++)
        g_warning("%s", *line);
}

bool profiler_stop(Profiler *profiler, GError **error)
{
    Capture *capture = g_steal_pointer(&profiler->capture);
    if (!capture)
        return true;
    bool clean = capture_stop(capture, error);
    totals_merge_into(capture_totals(capture), profiler->profile);
    totals_sum_status(capture_totals(capture), &profiler->status);
    warn_of_call_gaps(profiler->profile);
    g_free(profiler->trouble);
    profiler->trouble = g_strdup(capture_trouble(capture));
    g_clear_pointer(&profiler->untaken, profile_free);
    if (profiler->recent)
        totals_take(profiler->recent, profiler->untaken = profile_new());
    g_clear_pointer(&profiler->recent, totals_free);
    capture_free(capture);
    return clean;
}

void profiler_reset(Profiler *profiler)
{
    g_clear_pointer(&profiler->profile, profile_free);
    g_clear_pointer(&profiler->trouble, g_free);
    if (profiler->history)
        code_history_forget_samples(profiler->history);
    profiler->profile = profile_new();
    profiler->status = (ProfilerStatus){.asleep = NOT_MEASURED};
    if (!profiler->capture)
        return;
    g_autoptr(Profile) forgotten = profile_new();
    capture_collect_calls(profiler->capture);
    totals_take(capture_totals(profiler->capture), forgotten);
}

ProfilerStatus profiler_status(Profiler *profiler)
{
    ProfilerStatus status = profiler->status;
    if (profiler->capture) {
        totals_sum_status(capture_totals(profiler->capture), &status);
        status.running = !capture_ended(profiler->capture);
    }
    return status;
}

static void bring_up_to_date(Capture *capture, Totals *totals)
{
    capture_collect_calls(capture);
    capture_collect_fingerprint(capture, totals);
}

void profiler_note_write(Profiler *profiler, Target *target, uint64_t address, const uint8_t *bytes,
                         size_t size)
{
    Totals *totals = profiler->capture ? capture_totals(profiler->capture) : NULL;
    if (size == 0 || !(totals || profiler->status.method))
        return;
    if (!profiler->history)
        profiler->history = code_history_new();
    if (profile_has_code_near(profiler->profile, address, size) ||
        (totals && totals_has_code_near(totals, address, size))) {
        if (totals) {
            bring_up_to_date(profiler->capture, totals);
            totals_sum_status(totals, &profiler->status);
            totals_take(totals, profiler->profile);
        }
        code_history_end_version(profiler->history, profiler->profile);
        profiler->profile = profile_new();
    }
    code_history_note_write(profiler->history, target, address, bytes, size);
}

Profile *profiler_snapshot(Profiler *profiler, const Symbols *symbols)
{
    Profile *snapshot = profile_new();
    profile_merge(snapshot, profiler->profile);
    if (profiler->capture) {
        bring_up_to_date(profiler->capture, capture_totals(profiler->capture));
        totals_merge_into(capture_totals(profiler->capture), snapshot);
    }
    if (profiler->history) {
        g_autoptr(Profile) present = snapshot;
        snapshot = code_history_sum(profiler->history, present, symbols);
    }
    /* The runtime may have taken back time from before the samples were forgotten. */
    snapshot->time_without_calls = MAX(snapshot->time_without_calls, 0);
    threadx_mark_idle(snapshot, symbols);
    return snapshot;
}

Profile *profiler_take(Profiler *profiler, const Symbols *symbols)
{
    if (!profiler->recent && !profiler->untaken) {
        Profile *all = profiler_snapshot(profiler, symbols);
        profiler->recent = profiler->capture ? totals_new(capture_feed(profiler->capture)) : NULL;
        return all;
    }
    Profile *taken = g_steal_pointer(&profiler->untaken) ?: profile_new();
    if (profiler->recent) {
        bring_up_to_date(profiler->capture, profiler->recent);
        totals_take(profiler->recent, taken);
    }
    threadx_mark_idle(taken, symbols);
    return taken;
}

bool profiler_check_usable(Profiler *profiler, GError **error)
{
    ProfilerStatus status = profiler_status(profiler);
    if (status.samples > status.invalid)
        return true;
    if (!status.method)
        return fail(error, ERROR_STATE, "no usable sample: nothing has been profiled yet");
    if (status.invalid)
        return fail(error, ERROR_STATE,
                    "no usable sample: all %" PRIu64 " came without an address, as when the core "
                    "sleeps or forbids sampling; try -method halt",
                    status.invalid);
    if (profiler->trouble)
        return fail(error, ERROR_STATE, "no usable sample: %s", profiler->trouble);
    if (status.gaps[GAP_LOCKUP] > status.time)
        return fail(error, ERROR_STATE, "no usable sample: the core was in lock-up");
    if (status.time == 0 && status.lost == 0 && status.elapsed > 10 * MILLISECOND)
        return fail(error, ERROR_STATE,
                    "no usable sample: the core was halted or in reset all the time");
    return fail(error, ERROR_STATE,
                "no usable sample: the capture was too short for its rate and budget");
}
