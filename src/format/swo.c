/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/swo.h"

#include "format/intake.h"
#include "trace/decoder.h"

#include <math.h>

#define CHUNK 65536

/* Neighbours are not independent, so they share a group. */
#define SAMPLES_IN_REPLICATE 64

typedef struct {
    Profile *profile;
    unsigned core;
    GRand *random;
    unsigned group;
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

bool swo_recognise(GBytes *content)
{
    g_autoptr(TraceDecoder) decoder = trace_decoder_new(ignore_sample, NULL);
    feed(decoder, g_bytes_get_data(content, NULL), MIN(g_bytes_get_size(content), CHUNK));
    return holds_samples(trace_decoder_totals(decoder));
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
    if (profile_core(reader->profile, reader->core)->samples % SAMPLES_IN_REPLICATE == 0)
        reader->group = g_rand_int_range(reader->random, 0, PROFILE_GROUPS);
    profile_count(reader->profile, &key, reader->group);
}

bool swo_decode(GBytes *content, const char *path, double rate, Profile *profile, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    Reader reader = {.profile = profile, .random = random};
    if (!intake_core(profile, UNNAMED_CORE, &reader.core, error))
        return false;
    g_autoptr(TraceDecoder) decoder = trace_decoder_new(count_sample, &reader);
    feed(decoder, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    const TraceTotals *totals = trace_decoder_totals(decoder);
    if (!holds_samples(totals))
        return fail(error, ERROR_INVALID,
                    "it holds no PC samples: a raw SWO capture needs DWT_CTRL.PCSAMPLENA set, the "
                    "TPIU's formatter off, and the same baud rate at both ends");
    g_autofree char *origin = g_strconcat(path, ":", NULL);
    trace_totals_warn(totals, origin);

    ProfileCore *core = profile_core(profile, reader.core);
    core->architecture = g_strdup("arm");
    core->address_size = 4;
    core->sleep_measured = true;
    core->lost = trace_totals_lost(totals);
    double time = (double)(core->samples + core->lost) / rate * SECOND;
    profile->elapsed = core->time = llround(fmin(time, (double)(INT64_MAX / 2)));
    profile->method = g_strdup("swo");
    profile_share_time(profile);
    return true;
}
