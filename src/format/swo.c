/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/swo.h"

#include "format/intake.h"
#include "profile/replicates.h"
#include "trace/decoder.h"
#include "trace/formatter.h"

#include <math.h>

#define CHUNK 65536
#define LEAST_FRAMED_SAMPLES 8

typedef struct {
    Profile *profile;
    unsigned core;
    Replicates *replicates;
} Reader;

static void ignore_sample(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const TraceSample *sample)
{
}

static void feed(TraceDecoder *decoder, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += CHUNK)
        trace_decoder_feed(decoder, bytes + done, MIN(size - done, CHUNK));
    trace_decoder_break(decoder);
}

/* Chance finds a run of packets in any long file, but it leaves most of the bytes garbled. */
static bool holds_samples(const TraceTotals *totals)
{
    return totals->samples > 0 && totals->garbled_bytes < totals->bytes - totals->bytes / 10;
}

/* Where a capture has the ITM's packets. */
typedef struct {
    unsigned source;    /* their ID in the formatter's frames; 0 without frames */
    size_t first_frame; /* a capture may start in mid-frame */
    TraceTotals totals; /* of a trial */
} Layout;

static int64_t score(const TraceTotals *totals)
{
    if (!holds_samples(totals))
        return INT64_MIN;
    return (int64_t)totals->samples - (int64_t)(trace_totals_lost(totals) - totals->overflows);
}

static void try_layout(Layout *best, Layout layout, const uint8_t *packets, size_t size)
{
    g_autoptr(TraceDecoder) decoder = trace_decoder_new(ignore_sample, NULL);
    feed(decoder, packets, size);
    layout.totals = *trace_decoder_totals(decoder);
    /* Among so many streams, chance alone makes a few samples out of any file. */
    if (layout.source && score(&layout.totals) < LEAST_FRAMED_SAMPLES)
        return;
    if (score(&layout.totals) > score(&best->totals))
        *best = layout;
}

/* Nothing marks a capture as framed, so this tries every layout on its start. */
static Layout find_layout(GBytes *content)
{
    const uint8_t *bytes = g_bytes_get_data(content, NULL);
    size_t size = MIN(g_bytes_get_size(content), CHUNK);
    Layout best = {0};
    try_layout(&best, best, bytes, size);
    if (holds_samples(&best.totals) && best.totals.garbled_bytes == 0)
        return best;
    for (size_t first = 0; first < MIN(TRACE_FRAME_SIZE, size); first++) {
        g_autoptr(TraceStreams) streams = trace_streams_split(bytes + first, size - first);
        for (unsigned id = 0; id < TRACE_SOURCE_COUNT; id++) {
            const GByteArray *packets = streams->sources[id];
            if (packets)
                try_layout(&best, (Layout){id, .first_frame = first}, packets->data, packets->len);
        }
    }
    return best;
}

bool swo_recognise(GBytes *content)
{
    Layout layout = find_layout(content);
    return holds_samples(&layout.totals);
}

static void feed_content(TraceDecoder *decoder, GBytes *content)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(content, &size);
    Layout layout = find_layout(content);
    if (!layout.source) {
        feed(decoder, bytes, size);
        return;
    }
    g_autoptr(TraceStreams) streams =
        trace_streams_split(bytes + layout.first_frame, size - layout.first_frame);
    feed(decoder, streams->sources[layout.source]->data, streams->sources[layout.source]->len);
}

static void count_sample(void *context, const TraceSample *sample)
{
    Reader *reader = context;
    uint64_t pc = sample->pc;
    SampleKey key = {.kind = sample->has_pc ? SAMPLE_BUSY : SAMPLE_INVALID,
                     .core = reader->core,
                     .exception = sample->exception,
                     .depth = sample->has_pc,
                     .stack = &pc};
    G_STATIC_ASSERT(TRACE_EXCEPTION_UNKNOWN == EXCEPTION_NOT_MEASURED);
    if (sample->asleep)
        key.kind = SAMPLE_ASLEEP;
    replicates_add(reader->replicates, profile_add_sample(reader->profile, &key, MILLISECOND),
                   MILLISECOND);
}

bool swo_decode(GBytes *content, const char *path, double rate, Profile *profile, GError **error)
{
    g_autoptr(Replicates) replicates = replicates_new();
    Reader reader = {.profile = profile, .replicates = replicates};
    if (!intake_core(profile, UNNAMED_CORE, &reader.core, error))
        return false;
    g_autoptr(TraceDecoder) decoder = trace_decoder_new(count_sample, &reader);
    feed_content(decoder, content);
    const TraceTotals *totals = trace_decoder_totals(decoder);
    if (!holds_samples(totals))
        return fail(error, ERROR_INVALID,
                    "it holds no PC samples: a raw SWO capture needs DWT_CTRL.PCSAMPLENA set, "
                    "and the same baud rate at both ends");
    g_autofree char *origin = g_strconcat(path, ":", NULL);
    trace_totals_warn(totals, origin);

    ProfileCore *core = profile_core(profile, reader.core);
    core->architecture = g_strdup("arm");
    core->address_size = 4;
    core->sleep_measured = true;
    core->lost = trace_totals_lost(totals);
    double time = (double)(core->samples + core->lost) / rate * SECOND;
    profile->elapsed = llround(fmin(time, (double)(INT64_MAX / 2)));
    profile->method = g_strdup("swo");
    replicates_fill_groups(replicates);
    profile_scale_time(profile, reader.core, profile->elapsed);
    return true;
}
