/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples that the core takes by itself and sends over SWO. A burst fetches those that have come.
 */
#include "capture/source.h"

typedef struct {
    Source source;
    const StreamOps *ops;
    void *stream;
    Nanoseconds period;
    Nanoseconds last_fetch;  /* 0 after a break */
    Nanoseconds unexplained; /* time since then, less what the samples stand for */
} Stream;

static bool prepare(Source *source, GError **error)
{
    Stream *stream = (Stream *)source;
    stream->last_fetch = stream->unexplained = 0;
    return stream->ops->prepare(stream->stream, error);
}

static bool submit(Source *source, Burst *burst, GError **error)
{
    Stream *stream = (Stream *)source;
    if (!burst_begin(burst, error))
        return false;
    stream->ops->add_upkeep(stream->stream, burst->batch);
    burst_add_step(burst, STEP_SAMPLES, 0, 0, 0);
    burst_add_end(burst, source->request.value_words);
    source->target->type->batches->submit(source->target, burst->batch);
    return true;
}

static void skip_step(G_GNUC_UNUSED void *context, G_GNUC_UNUSED Burst *burst,
                      G_GNUC_UNUSED const Step *step)
{
}

/* The samples were taken at even intervals since the last fetch, which lies before this burst. */
static void take_samples(Stream *stream, Burst *burst, const StreamFetch *fetch)
{
    Nanoseconds now = clock_now(), span = stream->last_fetch ? now - stream->last_fetch : 0;
    stream->last_fetch = now;
    for (unsigned i = 0, count = fetch->samples->len; i < count; i++) {
        const TraceSample *sent = &g_array_index(fetch->samples, TraceSample, i);
        bool has_exception = sent->exception != TRACE_EXCEPTION_UNKNOWN;
        burst_add_sample(burst, (Sample){.time = burst->length - span * (count - i) / count,
                                         .weight = stream->period,
                                         .pc = sent->pc,
                                         .has_pc = sent->has_pc,
                                         .asleep = sent->asleep,
                                         .has_exception = has_exception,
                                         .exception = has_exception ? sent->exception : 0});
    }
    /* Where sleep stops the clock that times the samples, the time that they lack is the sleep. */
    if (fetch->clock_stops_in_sleep)
        stream->unexplained += span - (fetch->samples->len + fetch->lost) * stream->period;
    if (stream->unexplained >= stream->period) {
        burst_add_sample(burst, (Sample){burst->length, stream->unexplained, .asleep = true});
        stream->unexplained = 0;
    }
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    Stream *stream = (Stream *)source;
    if (!source->target->type->batches->collect(source->target, burst->batch, error))
        return false;
    burst_decode(burst, skip_step, NULL);
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(TraceSample));
    StreamFetch fetch = {.samples = samples};
    bool fetched = stream->ops->fetch(stream->stream, burst_words(burst, 0, 0),
                                      &burst->outcome.status, &fetch, error);
    take_samples(stream, burst, &fetch);
    burst->outcome.lost = fetch.lost;
    source->trouble = fetch.trouble;
    source->unfit = fetch.unfit;
    return fetched;
}

static bool open_source(Source *source, const CaptureOptions *options, GError **error)
{
    Stream *stream = (Stream *)source;
    stream->ops = source->target->type->stream;
    source->sees_sleep = true;
    TraceRequest request = {.rate = options->rate, .exceptions = options->exceptions};
    return target_can(source->target, stream->ops, "be sampled that way", error) &&
           (stream->stream = stream->ops->open(source->target, &request, &stream->period, error));
}

static bool close_source(Source *source, GError **error)
{
    return ((Stream *)source)->ops->close(((Stream *)source)->stream, error);
}

const Method stream_method = {
    .name = "swo",
    .description = "by the samples that it sends over SWO, without halting it",
    .streams = true,
    .size = sizeof(Stream),
    .open = open_source,
    .prepare = prepare,
    .submit = submit,
    .collect = collect,
    .close = close_source,
};
