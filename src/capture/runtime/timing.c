/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of -finstrument-functions. A row bears its epoch, and starts from 0 in it. */
#include "capture/runtime/decoder.h"

#include <inttypes.h>

#define STARTED_MARK 0x54494D45
#define PARTS_OF_A_TICK 64

enum {
    WRITING = 4,
    STARTED = 8,
    DROPPED = 12,
    TOO_DEEP = 16,
    ABANDONED = 20,
    HEADER_SIZE = 24,
};

enum {
    ROW_EPOCH = 0,
    ROW_FUNCTION = 4,
    ROW_CALLS = 8,
    ROW_OUTERMOST = 12,
    ROW_SELF = 16,
    ROW_TOTAL = 24,
    ROW_SHORTEST = 32,
    ROW_LONGEST = 40,
    ROW_SIZE = 48,
};

static size_t row_size(G_GNUC_UNUSED unsigned address_size)
{
    return 2 * ROW_SIZE;
}

static bool is_being_written(const TableDecoder *decoder, const uint8_t *bytes, uint32_t epoch)
{
    return decoder_word(decoder, bytes + WRITING) == 1 + (epoch & 1);
}

/* The compensation can take a very short function below 0. */
static uint64_t ticks_at(const TableDecoder *decoder, const uint8_t *bytes)
{
    int64_t parts = (int64_t)decoder_field(decoder, bytes, sizeof parts);
    return ((uint64_t)MAX(parts, 0) + PARTS_OF_A_TICK / 2) / PARTS_OF_A_TICK;
}

static bool decode_row(const TableDecoder *decoder, const uint8_t *row, ProfileTiming *timing,
                       GError **error)
{
    *timing = (ProfileTiming){
        .calls = decoder_word(decoder, row + ROW_CALLS),
        .outermost = decoder_word(decoder, row + ROW_OUTERMOST),
        .self = ticks_at(decoder, row + ROW_SELF),
        .total = ticks_at(decoder, row + ROW_TOTAL),
    };
    if (timing->outermost > 0) {
        timing->shortest = ticks_at(decoder, row + ROW_SHORTEST);
        timing->longest = ticks_at(decoder, row + ROW_LONGEST);
    }
    if (!decoder_find_function(decoder, decoder_word(decoder, row + ROW_FUNCTION),
                               &timing->function, error))
        return false;
    /* A core that is halted in the hook leaves one row with a part of one call. */
    if (timing->outermost > timing->calls + 1 || timing->shortest > timing->longest)
        return fail(error, ERROR_INVALID,
                    "%s is corrupt: the row of 0x%08" PRIx64 " contradicts itself",
                    decoder->kind->symbol, timing->function);
    timing->outermost = MIN(timing->outermost, timing->calls);
    return true;
}

static bool decode(TableDecoder *decoder, const uint8_t *bytes, uint32_t epoch, Profile *profile,
                   unsigned core, GError **error)
{
    if (decoder_word(decoder, bytes + STARTED) != STARTED_MARK)
        return fail(error, ERROR_STATE,
                    "nothing was timed: the firmware has not called ocdprof_timing_start(), or "
                    "that has failed for want of a cycle counter");

    size_t bank_size = (size_t)decoder->capacity * ROW_SIZE;
    const uint8_t *bank = bytes + HEADER_SIZE + (epoch & 1) * bank_size;
    g_autoptr(GArray) timings = g_array_new(false, false, sizeof(ProfileTiming));
    for (const uint8_t *row = bank; row < bank + bank_size; row += ROW_SIZE) {
        ProfileTiming timing;
        if (decoder_word(decoder, row + ROW_EPOCH) != epoch ||
            decoder_word(decoder, row + ROW_CALLS) == 0)
            continue;
        if (!decode_row(decoder, row, &timing, error))
            return false;
        timing.core = core;
        g_array_append_val(timings, timing);
    }
    g_array_append_vals(profile->timings, timings->data, timings->len);
    profile->call_gaps.untimed += decoder_take_growth(decoder, bytes, DROPPED);
    profile->call_gaps.too_deep += decoder_take_growth(decoder, bytes, TOO_DEEP);
    profile->call_gaps.abandoned += decoder_take_growth(decoder, bytes, ABANDONED);
    return true;
}

const TableKind timing_table = {
    .option = "-timing",
    .recipe = "-finstrument-functions, a call of ocdprof_timing_start()",
    .symbol = "ocdprof_timing",
    .magic = "ocdtime",
    .header_size = HEADER_SIZE,
    .row_size = row_size,
    .is_being_written = is_being_written,
    .decode = decode,
};
