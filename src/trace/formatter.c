/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/formatter.h"

#include <stdbool.h>
#include <string.h>

#define FULL_SYNC "\xFF\xFF\xFF\x7F"
#define HALF_SYNC "\xFF\x7F"
#define FLAGS_INDEX (TRACE_FRAME_SIZE - 1)

static void append(TraceStreams *streams, unsigned id, uint8_t byte)
{
    if (id == 0 || id >= TRACE_SOURCE_COUNT)
        return;
    if (!streams->sources[id])
        streams->sources[id] = g_byte_array_new();
    g_byte_array_append(streams->sources[id], &byte, 1);
}

/*
 * Odd bytes are data. An even byte is a new ID if its lowest bit is set, and else data. The last
 * byte has a flag for each: the data's lowest bit, or that the ID applies one byte later.
 */
static void split_frame(TraceStreams *streams, const uint8_t *frame, unsigned *id)
{
    for (unsigned i = 0; i < FLAGS_INDEX; i += 2) {
        bool flag = frame[FLAGS_INDEX] >> i / 2 & 1;
        unsigned before = *id;
        if (frame[i] & 1)
            *id = frame[i] >> 1;
        else
            append(streams, *id, frame[i] | flag);
        if (i + 1 < FLAGS_INDEX)
            append(streams, flag ? before : *id, frame[i + 1]);
    }
}

static bool starts_with(const uint8_t *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

TraceStreams *trace_streams_split(const uint8_t *bytes, size_t size)
{
    TraceStreams *streams = g_new0(TraceStreams, 1);
    uint8_t frame[TRACE_FRAME_SIZE];
    unsigned filled = 0, id = 0;
    for (size_t at = 0; at < size;) {
        if (starts_with(bytes + at, size - at, FULL_SYNC)) {
            at += strlen(FULL_SYNC);
            filled = 0;
        } else if (filled % 2 == 0 && starts_with(bytes + at, size - at, HALF_SYNC)) {
            at += strlen(HALF_SYNC);
        } else {
            frame[filled++] = bytes[at++];
            filled %= TRACE_FRAME_SIZE;
            if (filled == 0)
                split_frame(streams, frame, &id);
        }
    }
    return streams;
}

void trace_streams_free(TraceStreams *streams)
{
    for (unsigned id = 0; id < TRACE_SOURCE_COUNT; id++)
        g_clear_pointer(&streams->sources[id], g_byte_array_unref);
    g_free(streams);
}
