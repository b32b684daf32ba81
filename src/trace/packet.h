/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The packets of a Cortex-M's ITM and DWT (ARMv7-M Architecture Reference Manual, appendix D4). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TRACE_PC_PACKET_SIZE = 5
};

typedef enum {
    TRACE_INVALID,    /* no packet starts like this */
    TRACE_INCOMPLETE, /* more bytes will tell */
    TRACE_OTHER,      /* firmware's output, time stamps, data trace */
    TRACE_SYNC,
    TRACE_OVERFLOW,
    TRACE_PC,
    TRACE_ASLEEP,
    TRACE_PROHIBITED, /* a sample of code that may not be watched */
    TRACE_EXCEPTION,  /* the core has entered it, is leaving it, or has returned to it */
} TraceKind;

typedef struct {
    TraceKind kind;
    unsigned size;
    uint32_t value; /* the PC, or the exception's number */
} TracePacket;

/* The packet that `bytes` start with. */
TracePacket trace_packet_parse(const uint8_t *bytes, size_t size);
