/* SPDX-License-Identifier: MIT */
/* A histogram from a timer's interrupt, and gmon.out as GNU gprof reads it. */
#include "ocdprof_private.h"

#ifdef CORTEX_M

#define SYST_RVR REGISTER(0xE000E014)

#define TAG_HISTOGRAM 0
#define TAG_ARC 1
#define BINS_PER_RECORD 32

/* The file's rate is a whole number. From here up, rounding it costs 0.1 % at most. */
#define LOWEST_RATE 500

static volatile struct {
    uint32_t low, bin_size;
    bool sampling;
    unsigned flaws;
    uint32_t timer_hertz, timer_period;
    uint32_t bins[OCDPROF_BINS];
} histogram;

OCDPROF_EXEMPT void moncontrol(int mode)
{
    histogram.sampling = mode && histogram.bin_size;
    ocdprof_calls.paused = !mode;
}

OCDPROF_EXEMPT void monstartup(uintptr_t low, uintptr_t high)
{
    moncontrol(0);
    /* In whole instructions, without the Thumb bit. */
    low &= ~1U;
    histogram.low = low;
    histogram.bin_size = high > low ? ((high - low - 1) / (2 * OCDPROF_BINS) + 1) * 2 : 0;
    histogram.flaws = 0;
    for (size_t i = 0; i < OCDPROF_BINS; i++)
        histogram.bins[i] = 0;

    /* An epoch of 0 tells a host that the counts have started over. */
    ocdprof_calls.epoch = ocdprof_calls.dropped = ocdprof_calls.overflowed = 0;
    for (size_t i = 0; i < OCDPROF_ARCS; i++)
        ocdprof_calls.arcs[i].counts[0] = ocdprof_calls.arcs[i].counts[1] = 0;
    moncontrol(1);
}

OCDPROF_EXEMPT void ocdprof_describe_timer(uint32_t hertz, uint32_t period)
{
    histogram.timer_hertz = hertz;
    histogram.timer_period = period;
}

void ocdprof_take_sample(uint32_t exc_return, uint32_t sp);
OCDPROF_EXEMPT USED void ocdprof_take_sample(uint32_t exc_return, uint32_t sp)
{
    if (!histogram.sampling)
        return;
    const ExceptionFrame *frame = exception_frame(exc_return, sp);
    uint32_t bin = frame ? (frame->pc - histogram.low) / histogram.bin_size : OCDPROF_BINS;
    if (bin >= OCDPROF_BINS)
        histogram.flaws |= OCDPROF_SAMPLES_OUTSIDE;
    else if (histogram.bins[bin] == UINT32_MAX)
        histogram.flaws |= OCDPROF_COUNT_OVERFLOW;
    else
        histogram.bins[bin]++;
}

typedef struct {
    OcdprofWrite write;
    void *context;
    unsigned flaws;
    uint32_t rate, scale; /* each sample is written `scale` times */
} Writer;

OCDPROF_EXEMPT static void put(Writer *writer, const void *bytes, size_t size)
{
    if (!(writer->flaws & OCDPROF_WRITE_FAILED) && !writer->write(writer->context, bytes, size))
        writer->flaws |= OCDPROF_WRITE_FAILED;
}

OCDPROF_EXEMPT static void choose_rate(Writer *writer)
{
    uint32_t hertz = histogram.timer_hertz, period = histogram.timer_period;
    writer->rate = writer->scale = 1;
    if (hertz == 0) {
        writer->flaws |= OCDPROF_RATE_UNKNOWN;
        return;
    }
    if (period == OCDPROF_SYSTICK_PERIOD)
        period = SYST_RVR + 1;

    /* Long multiplication of hertz / period, until the product is whole or large enough. */
    uint32_t step = hertz % period, rest = step;
    for (writer->rate = hertz / period; rest != 0 && writer->rate < LOWEST_RATE; writer->scale++) {
        bool carries = rest >= period - step;
        rest += carries ? step - period : step;
        writer->rate += hertz / period + carries;
    }
    writer->rate += rest >= period - rest;
}

/* The file's bins have 16 bits, but gprof adds up records of the same range. */
OCDPROF_EXEMPT static void put_bins(Writer *writer, size_t first, size_t count)
{
    struct __attribute__((packed)) {
        uint8_t tag;
        uint32_t low, high, count, rate;
    } head = {TAG_HISTOGRAM, histogram.low + first * histogram.bin_size,
              histogram.low + (first + count) * histogram.bin_size, count, writer->rate};
    static const char units[][16] = {"seconds\0\0\0\0\0\0\0\0s", "samples\0\0\0\0\0\0\0\0s"};

    for (uint32_t paid = 0; !(writer->flaws & OCDPROF_WRITE_FAILED); paid += UINT16_MAX) {
        uint16_t parts[BINS_PER_RECORD];
        bool owing = false;
        for (size_t i = 0; i < count; i++) {
            uint32_t samples = histogram.bins[first + i];
            if (samples > UINT32_MAX / writer->scale) {
                samples = UINT32_MAX / writer->scale;
                writer->flaws |= OCDPROF_COUNT_OVERFLOW;
            }
            uint32_t owed = samples * writer->scale > paid ? samples * writer->scale - paid : 0;
            parts[i] = owed < UINT16_MAX ? (uint16_t)owed : UINT16_MAX;
            owing |= owed > 0;
        }
        /* gprof wants one record, even if it is empty. */
        if (!owing && (first > 0 || paid > 0))
            return;
        put(writer, &head, sizeof head);
        put(writer, units[!!(writer->flaws & OCDPROF_RATE_UNKNOWN)], sizeof *units);
        put(writer, parts, count * sizeof *parts);
    }
}

OCDPROF_EXEMPT static void put_arc(Writer *writer, uint32_t from, uint32_t to, uint32_t count)
{
    struct __attribute__((packed)) {
        uint8_t tag;
        uint32_t from, to, count;
    } record = {TAG_ARC, from, to, count};
    put(writer, &record, sizeof record);
}

OCDPROF_EXEMPT static void put_arcs(Writer *writer)
{
    /* Without any arc, gprof -q fails. */
    put_arc(writer, 0, 0, 0);
    for (size_t i = 0; i < OCDPROF_ARCS; i++) {
        const volatile Arc *arc = &ocdprof_calls.arcs[i];
        for (size_t bank = 0; bank < 2; bank++) {
            /* After a call that does not return, the next instruction is another function's. */
            if (arc->counts[bank] > 0)
                put_arc(writer, arc->from - 2, arc->to, arc->counts[bank]);
        }
    }
    writer->flaws |= ocdprof_calls.dropped ? OCDPROF_CALLS_DROPPED : 0;
    writer->flaws |= ocdprof_calls.overflowed ? OCDPROF_COUNT_OVERFLOW : 0;
}

OCDPROF_EXEMPT unsigned ocdprof_write_gmon(OcdprofWrite write, void *context)
{
    static const struct {
        char magic[4];
        uint32_t version, spare[3];
    } header = {{'g', 'm', 'o', 'n'}, 1, {0}};

    moncontrol(0);
    Writer writer = {write, context, histogram.flaws, 1, 1};
    choose_rate(&writer);
    put(&writer, &header, sizeof header);
    for (size_t first = 0; histogram.bin_size && first < OCDPROF_BINS; first += BINS_PER_RECORD) {
        size_t left = OCDPROF_BINS - first;
        put_bins(&writer, first, left < BINS_PER_RECORD ? left : BINS_PER_RECORD);
    }
    put_arcs(&writer);
    return writer.flaws;
}

#endif
