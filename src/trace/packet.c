/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/packet.h"

#include "base/bytes.h"

enum {
    HEADER_SYNC = 0x00,
    HEADER_EVENT_COUNTER = 0x05,
    HEADER_EXCEPTION = 0x0E,
    HEADER_IDLE = 0x15,
    HEADER_PC = 0x17,
    HEADER_PMU_OVERFLOW = 0x1D,
    HEADER_OVERFLOW = 0x70,
    HEADER_GLOBAL_TIME_LOW = 0x94,
    HEADER_GLOBAL_TIME_HIGH = 0xB4,
    FIRST_DATA_TRACE = 8 << 3,
    AFTER_DATA_TRACE = 24 << 3,

    SIZE_CODE = 0x03, /* 0 in a packet of the protocol itself */
    FROM_HARDWARE = 0x04,
    EXTENSION = 0x08,
    CONTINUES = 0x80,

    SYNC_ZEROS = 5,
    SYNC_END = 0x80,
    IDLE_ASLEEP = 0x00,
    IDLE_PROHIBITED = 0xFF,
    EXCEPTION_NUMBER = 0x01FF,
    EXCEPTION_EVENT = 0x3000,
};

static const TracePacket invalid = {.kind = TRACE_INVALID};
static const TracePacket incomplete = {.kind = TRACE_INCOMPLETE};

static TracePacket parse_sync(const uint8_t *bytes, size_t size)
{
    size_t zeros = 0;
    while (zeros < size && zeros <= SYNC_ZEROS && bytes[zeros] == 0)
        zeros++;
    if (zeros > SYNC_ZEROS) /* it may have any number more */
        return (TracePacket){TRACE_OTHER, 1, 0};
    if (zeros == size)
        return incomplete;
    return zeros == SYNC_ZEROS && bytes[zeros] == SYNC_END
               ? (TracePacket){TRACE_SYNC, SYNC_ZEROS + 1, 0}
               : invalid;
}

/* Each byte says whether another follows, up to `longest` in all. */
static TracePacket parse_chain(const uint8_t *bytes, size_t size, unsigned longest)
{
    for (unsigned length = 1; length <= size; length++) {
        if (length == longest || !(bytes[length - 1] & CONTINUES))
            return (TracePacket){TRACE_OTHER, length, 0};
    }
    return incomplete;
}

static TracePacket parse_protocol(const uint8_t *bytes, size_t size)
{
    uint8_t header = bytes[0];
    if (header == HEADER_SYNC)
        return parse_sync(bytes, size);
    if (header == HEADER_OVERFLOW)
        return (TracePacket){TRACE_OVERFLOW, 1, 0};
    if (header == HEADER_GLOBAL_TIME_HIGH)
        return parse_chain(bytes, size, 7);
    bool local_time = (header & 0x0F) == 0 && (header & 0xC0) != CONTINUES;
    return local_time || header & EXTENSION || header == HEADER_GLOBAL_TIME_LOW
               ? parse_chain(bytes, size, 5)
               : invalid;
}

static TracePacket interpret_hardware(uint8_t header, unsigned size, uint32_t payload)
{
    switch (header) {
    case HEADER_PC:
        return (TracePacket){TRACE_PC, size, payload & ~1u};
    case HEADER_IDLE:
        if (payload != IDLE_ASLEEP && payload != IDLE_PROHIBITED)
            return invalid;
        return (TracePacket){payload == IDLE_ASLEEP ? TRACE_ASLEEP : TRACE_PROHIBITED, size, 0};
    case HEADER_EXCEPTION:
        return payload & EXCEPTION_EVENT
                   ? (TracePacket){TRACE_EXCEPTION, size, payload & EXCEPTION_NUMBER}
                   : invalid;
    case HEADER_EVENT_COUNTER:
    case HEADER_PMU_OVERFLOW:
    case FIRST_DATA_TRACE ... AFTER_DATA_TRACE - 1:
        return (TracePacket){TRACE_OTHER, size, 0};
    default:
        return invalid;
    }
}

TracePacket trace_packet_parse(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return incomplete;
    uint8_t header = bytes[0];
    if (!(header & SIZE_CODE))
        return parse_protocol(bytes, size);

    unsigned payload_size = 1u << ((header & SIZE_CODE) - 1);
    if (size <= payload_size)
        return incomplete;
    if (!(header & FROM_HARDWARE))
        return (TracePacket){TRACE_OTHER, 1 + payload_size, 0};
    return interpret_hardware(header, 1 + payload_size, load_le(bytes + 1, payload_size));
}
