/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bytes from the SWO pin. The first one says how the link cuts them into pieces. */
#include "stand_ins/stand_ins.h"

#include "trace/decoder.h"

static void count_sample(void *count, G_GNUC_UNUSED const TraceSample *sample)
{
    ++*(uint64_t *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    uint64_t samples = 0;
    g_autoptr(TraceDecoder) decoder = trace_decoder_new(count_sample, &samples);
    size_t piece = bytes[0] + 1u;
    for (size_t fed = 1; fed < size; fed += piece)
        trace_decoder_feed(decoder, bytes + fed, MIN(piece, size - fed));
    trace_decoder_break(decoder);

    const TraceTotals *totals = trace_decoder_totals(decoder);
    g_assert(totals->samples == samples);
    g_assert(totals->bytes == size - 1);
    g_assert(totals->garbled_bytes <= totals->bytes);
    return 0;
}
