/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Most random bytes parse as some packet, so grammar alone finds garbage late, and an address that
 * contains a sample's header parses for ever in the wrong place. Two things tell more: code lies in
 * very few regions of memory, and a true packet of the DWT is followed by more. So a PC in a new
 * region is doubted like an invalid header is, and doubt ends only where a run of packets starts.
 */
#include "trace/decoder.h"

#include "trace/packet.h"

#include <inttypes.h>

#define REGION_SHIFT 24

/* A run has this many packets of the DWT, or this many of any kind. */
#define RUN_OF_DWT_PACKETS 4
#define RUN_OF_ANY_PACKETS 64

/* Instructions are at even addresses, so this one can stand for sleep. */
#define PLACE_OF_SLEEP 1

struct TraceDecoder {
    TraceSink sink;
    void *context;
    GByteArray *held;
    bool in_step;
    bool familiar[1 << (32 - REGION_SHIFT)];
    int exception;
    GHashTable *homes; /* place to the one exception that it has run in; unknown if several */
    TraceTotals totals;
};

/* What is left to decode. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool is_last;
} Rest;

typedef enum {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_LATER,
} Verdict;

TraceDecoder *trace_decoder_new(TraceSink sink, void *context)
{
    TraceDecoder *decoder = g_new(TraceDecoder, 1);
    *decoder = (TraceDecoder){.sink = sink,
                              .context = context,
                              .held = g_byte_array_new(),
                              .in_step = true,
                              .exception = TRACE_EXCEPTION_UNKNOWN,
                              .homes = g_hash_table_new(NULL, NULL)};
    return decoder;
}

void trace_decoder_free(TraceDecoder *decoder)
{
    g_hash_table_unref(decoder->homes);
    g_byte_array_unref(decoder->held);
    g_free(decoder);
}

static Rest after(Rest rest, size_t count)
{
    return (Rest){rest.bytes + count, rest.size - count, rest.is_last};
}

static TracePacket first_packet(Rest rest)
{
    return trace_packet_parse(rest.bytes, rest.size);
}

static bool is_from_dwt(TracePacket packet)
{
    return packet.kind == TRACE_PC || packet.kind == TRACE_ASLEEP ||
           packet.kind == TRACE_PROHIBITED || packet.kind == TRACE_EXCEPTION;
}

static bool is_strange(const TraceDecoder *decoder, TracePacket packet)
{
    return packet.kind == TRACE_PC && !decoder->familiar[packet.value >> REGION_SHIFT];
}

static Verdict starts_run(const TraceDecoder *decoder, Rest rest)
{
    TracePacket first = first_packet(rest);
    unsigned from_dwt = 0;
    for (unsigned i = 0; i < RUN_OF_ANY_PACKETS && from_dwt < RUN_OF_DWT_PACKETS; i++) {
        TracePacket packet = first_packet(rest);
        if (packet.kind == TRACE_INVALID)
            return VERDICT_NO;
        if (packet.kind == TRACE_INCOMPLETE && !rest.is_last)
            return VERDICT_LATER;
        if (packet.kind == TRACE_INCOMPLETE) /* the end cuts the run short */
            return from_dwt > 1 || !is_strange(decoder, first) ? VERDICT_YES : VERDICT_NO;
        from_dwt += is_from_dwt(packet);
        rest = after(rest, packet.size);
    }
    return VERDICT_YES;
}

/* Whether a run starts with a familiar PC, inside what looks like a strange one. */
static Verdict has_rival(const TraceDecoder *decoder, Rest rest)
{
    for (size_t shift = 1; shift < TRACE_PC_PACKET_SIZE; shift++) {
        TracePacket packet = first_packet(after(rest, shift));
        if (packet.kind != TRACE_PC || is_strange(decoder, packet))
            continue;
        Verdict verdict = starts_run(decoder, after(rest, shift));
        if (verdict != VERDICT_NO)
            return verdict;
    }
    return VERDICT_NO;
}

static Verdict is_genuine(const TraceDecoder *decoder, Rest rest, TracePacket packet)
{
    if (packet.kind == TRACE_INVALID)
        return VERDICT_NO;
    bool strange = is_strange(decoder, packet);
    if (packet.kind == TRACE_SYNC || (decoder->in_step && !strange))
        return VERDICT_YES;
    Verdict run = is_from_dwt(packet) ? starts_run(decoder, rest) : VERDICT_NO;
    if (run != VERDICT_YES || !strange)
        return run;
    Verdict rival = has_rival(decoder, rest);
    if (rival == VERDICT_LATER)
        return VERDICT_LATER;
    return rival == VERDICT_YES ? VERDICT_NO : VERDICT_YES;
}

/*
 * Chained handlers fill the FIFO, so the packet that is most often lost is the return to the
 * thread, and the next may be a whole tick away. Most code only ever runs in one exception.
 */
static int exception_of(TraceDecoder *decoder, const TraceSample *sample)
{
    int told = decoder->exception;
    if (decoder->totals.exception_packets == 0 || !(sample->has_pc || sample->asleep))
        return told;
    void *place = GUINT_TO_POINTER(sample->asleep ? PLACE_OF_SLEEP : sample->pc), *home;
    bool seen = g_hash_table_lookup_extended(decoder->homes, place, NULL, &home);
    if (told == TRACE_EXCEPTION_UNKNOWN)
        return seen ? GPOINTER_TO_INT(home) : told;
    if (!seen || GPOINTER_TO_INT(home) != told)
        g_hash_table_insert(decoder->homes, place,
                            GINT_TO_POINTER(seen ? TRACE_EXCEPTION_UNKNOWN : told));
    return told;
}

static void take(TraceDecoder *decoder, TracePacket packet)
{
    TraceTotals *totals = &decoder->totals;
    decoder->in_step = true;
    if (packet.kind == TRACE_OVERFLOW) {
        totals->overflows++;
        decoder->exception = TRACE_EXCEPTION_UNKNOWN;
    } else if (packet.kind == TRACE_EXCEPTION) {
        totals->exception_packets++;
        decoder->exception = (int)packet.value;
    } else if (is_from_dwt(packet)) {
        TraceSample sample = {.pc = packet.value,
                              .has_pc = packet.kind == TRACE_PC,
                              .asleep = packet.kind == TRACE_ASLEEP};
        sample.exception = exception_of(decoder, &sample);
        decoder->familiar[sample.pc >> REGION_SHIFT] |= sample.has_pc;
        totals->samples++;
        totals->asleep += sample.asleep;
        decoder->sink(decoder->context, &sample);
    }
}

static void lose_step(TraceDecoder *decoder)
{
    decoder->in_step = false;
    decoder->exception = TRACE_EXCEPTION_UNKNOWN;
}

static void decode_held(TraceDecoder *decoder, bool is_last)
{
    GByteArray *held = decoder->held;
    Rest rest = {held->data, held->len, is_last};
    for (TracePacket packet; (packet = first_packet(rest)).kind != TRACE_INCOMPLETE;) {
        Verdict verdict = is_genuine(decoder, rest, packet);
        if (verdict == VERDICT_LATER)
            break;
        if (verdict == VERDICT_YES) {
            take(decoder, packet);
        } else {
            lose_step(decoder);
            decoder->totals.garbled_bytes++;
        }
        rest = after(rest, verdict == VERDICT_YES ? packet.size : 1);
    }
    g_byte_array_remove_range(held, 0, is_last ? held->len : held->len - rest.size);
}

void trace_decoder_feed(TraceDecoder *decoder, const uint8_t *bytes, size_t size)
{
    decoder->totals.bytes += size;
    g_byte_array_append(decoder->held, bytes, size);
    decode_held(decoder, false);
}

void trace_decoder_break(TraceDecoder *decoder)
{
    decode_held(decoder, true);
    lose_step(decoder);
}

void trace_decoder_suggest_exception(TraceDecoder *decoder, unsigned exception)
{
    if (decoder->exception == TRACE_EXCEPTION_UNKNOWN)
        decoder->exception = (int)exception;
}

const TraceTotals *trace_decoder_totals(const TraceDecoder *decoder)
{
    return &decoder->totals;
}

uint64_t trace_totals_lost(const TraceTotals *totals)
{
    return totals->overflows +
           (totals->garbled_bytes + TRACE_PC_PACKET_SIZE - 1) / TRACE_PC_PACKET_SIZE;
}

void trace_totals_warn(const TraceTotals *totals, const char *origin)
{
    if (totals->overflows > 0)
        g_warning("%s the chip's trace FIFO overflowed %" PRIu64
                  " times, and dropped one packet or "
                  "more each time. Sleep samples are shorter and get through more often, so sleep "
                  "reads too high, and code that runs while interrupts or ITM output fill the "
                  "line too low. Raise the baud rate, or sample less often",
                  origin, totals->overflows);
    if (totals->garbled_bytes > 0)
        g_warning("%s %" PRIu64 " of %" PRIu64 " SWO bytes were garbled, and are left out", origin,
                  totals->garbled_bytes, totals->bytes);
}
