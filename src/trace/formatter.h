/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames in which a TPIU's formatter mixes several trace sources (CoreSight Architecture
 * Specification, "Trace Formatter"). */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    TRACE_FRAME_SIZE = 16,
    TRACE_SOURCE_COUNT = 0x70, /* higher IDs are reserved, and 0 is padding */
};

/* The bytes of each source, by its ID. NULL for one that has sent nothing. */
typedef struct {
    GByteArray *sources[TRACE_SOURCE_COUNT];
} TraceStreams;

/* A frame starts at `bytes`, and after each synchronisation packet. */
TraceStreams *trace_streams_split(const uint8_t *bytes, size_t size);
void trace_streams_free(TraceStreams *streams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceStreams, trace_streams_free)
