/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the bytes that came over SWO into samples. The stream has no framing and its sync packets
 * are seconds apart, so after garbage the decoder finds its place by what follows: see decoder.c.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACE_EXCEPTION_UNKNOWN (-1)

typedef struct {
    uint32_t pc;
    bool has_pc, asleep;
    int exception; /* 0 in thread mode; after a loss it may be unknown */
} TraceSample;

typedef void (*TraceSink)(void *context, const TraceSample *sample);

/* Since the start. */
typedef struct {
    uint64_t bytes, samples, asleep, exception_packets;
    uint64_t overflows;     /* each stands for one packet or more that the chip dropped */
    uint64_t garbled_bytes; /* that were skipped */
} TraceTotals;

typedef struct TraceDecoder TraceDecoder;

TraceDecoder *trace_decoder_new(TraceSink sink, void *context);
void trace_decoder_free(TraceDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceDecoder, trace_decoder_free)

/* Bytes may be cut anywhere. A few hundred at most are held back until later ones explain them. */
void trace_decoder_feed(TraceDecoder *decoder, const uint8_t *bytes, size_t size);

/* The stream ends here, or goes on after bytes that were lost. */
void trace_decoder_break(TraceDecoder *decoder);

/* For a caller who knows it otherwise. Has no effect once a packet has told it. */
void trace_decoder_suggest_exception(TraceDecoder *decoder, unsigned exception);

const TraceTotals *trace_decoder_totals(const TraceDecoder *decoder);

/* Overflows, and as many samples as the garbled bytes could have held. */
uint64_t trace_totals_lost(const TraceTotals *totals);

/* Logs what was lost, if anything, and how that bends the result. `origin` starts each warning. */
void trace_totals_warn(const TraceTotals *totals, const char *origin);
