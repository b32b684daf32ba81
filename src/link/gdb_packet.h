/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packets of GDB's remote serial protocol, for either end of it. No I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define GDB_START '$'
#define GDB_ACK '+'
#define GDB_NAK '-'
#define GDB_INTERRUPT '\x03'

typedef enum {
    GDB_INPUT_NONE,     /* the byte belongs to a packet, and there is nothing to say yet */
    GDB_INPUT_OUTSIDE,  /* it belongs to none: an acknowledgement, an interrupt or noise */
    GDB_INPUT_PACKET,   /* it completes `payload` */
    GDB_INPUT_CORRUPT,  /* it ends a packet whose checksum or encoding is wrong */
    GDB_INPUT_TOO_LONG, /* it is one too many, and the rest of the packet will be skipped */
} GdbInput;

typedef struct {
    GString *payload; /* with escapes and runs undone; valid until the next byte */

    size_t limit;
    unsigned state;
    uint8_t sum, previous;
    int stated_sum;
    bool escaped, corrupt, too_long;
} GdbDecoder;

/* `limit` is the longest payload. */
void gdb_decoder_init(GdbDecoder *decoder, size_t limit);
void gdb_decoder_clear(GdbDecoder *decoder);
GdbInput gdb_decoder_feed(GdbDecoder *decoder, uint8_t byte);

/* Replaces the contents of `frame` with a packet. The payload may be binary. */
void gdb_encode(GString *frame, const char *payload, size_t size);

void gdb_append_hex(GString *payload, const void *bytes, size_t size);

/* What is left of a payload. A gdb_take_ function that succeeds moves past what it took. */
typedef struct {
    const char *next, *end;
} GdbFields;

static inline GdbFields gdb_fields(const GString *payload)
{
    return (GdbFields){payload->str, payload->str + payload->len};
}

static inline size_t gdb_fields_left(const GdbFields *fields)
{
    return fields->end - fields->next;
}

bool gdb_take_text(GdbFields *fields, const char *text);

/* Hexadecimal, up to 64 bits. */
bool gdb_take_number(GdbFields *fields, uint64_t *number);

/* Two hexadecimal digits for each of `size` bytes. */
bool gdb_take_hex(GdbFields *fields, void *bytes, size_t size);
