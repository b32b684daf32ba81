/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/gdb_packet.h"

#define END '#'
#define ESCAPE '}'
#define ESCAPE_MASK 0x20
#define RUN '*'
#define RUN_BIAS 29

enum {
    BETWEEN_PACKETS,
    IN_PAYLOAD,
    AT_RUN_LENGTH,
    AT_SUM_HIGH,
    AT_SUM_LOW,
};

void gdb_decoder_init(GdbDecoder *decoder, size_t limit)
{
    *decoder = (GdbDecoder){.payload = g_string_new(NULL), .limit = limit};
}

void gdb_decoder_clear(GdbDecoder *decoder)
{
    g_string_free(decoder->payload, true);
}

/* Runs are undone first, so they repeat the byte as it was sent. */
static GdbInput add(GdbDecoder *decoder, uint8_t byte, int count)
{
    decoder->previous = byte;
    for (; count > 0 && !decoder->too_long; count--) {
        if (byte == ESCAPE && !decoder->escaped) {
            decoder->escaped = true;
            continue;
        }
        if (decoder->payload->len == decoder->limit) {
            decoder->too_long = true;
            return GDB_INPUT_TOO_LONG;
        }
        g_string_append_c(decoder->payload, decoder->escaped ? byte ^ ESCAPE_MASK : byte);
        decoder->escaped = false;
    }
    return GDB_INPUT_NONE;
}

static GdbInput feed_payload(GdbDecoder *decoder, uint8_t byte)
{
    bool is_run_length = decoder->state == AT_RUN_LENGTH;
    if (byte == END) {
        decoder->corrupt |= is_run_length || decoder->escaped;
        decoder->state = AT_SUM_HIGH;
        return GDB_INPUT_NONE;
    }
    decoder->sum += byte;
    if (is_run_length) {
        decoder->corrupt |= byte <= RUN_BIAS || decoder->payload->len == 0;
        decoder->state = IN_PAYLOAD;
        return add(decoder, decoder->previous, byte - RUN_BIAS);
    }
    if (byte != RUN || decoder->escaped)
        return add(decoder, byte, 1);
    decoder->state = AT_RUN_LENGTH;
    return GDB_INPUT_NONE;
}

static GdbInput feed_sum(GdbDecoder *decoder, uint8_t byte)
{
    decoder->corrupt |= !g_ascii_isxdigit(byte);
    decoder->stated_sum = decoder->stated_sum * 16 + g_ascii_xdigit_value(byte);
    if (decoder->state == AT_SUM_HIGH) {
        decoder->state = AT_SUM_LOW;
        return GDB_INPUT_NONE;
    }
    decoder->state = BETWEEN_PACKETS;
    if (decoder->too_long)
        return GDB_INPUT_NONE;
    return decoder->corrupt || decoder->stated_sum != decoder->sum ? GDB_INPUT_CORRUPT
                                                                   : GDB_INPUT_PACKET;
}

GdbInput gdb_decoder_feed(GdbDecoder *decoder, uint8_t byte)
{
    /* Wherever it stands, so that a packet cut short does not take the next one with it. */
    if (byte == GDB_START) {
        g_string_truncate(decoder->payload, 0);
        *decoder = (GdbDecoder){decoder->payload, decoder->limit, .state = IN_PAYLOAD};
        return GDB_INPUT_NONE;
    }
    if (decoder->state == BETWEEN_PACKETS)
        return GDB_INPUT_OUTSIDE;
    return decoder->state < AT_SUM_HIGH ? feed_payload(decoder, byte) : feed_sum(decoder, byte);
}

void gdb_encode(GString *frame, const char *payload, size_t size)
{
    g_string_printf(frame, "%c", GDB_START);
    for (size_t i = 0; i < size; i++) {
        char byte = payload[i];
        bool special = byte == GDB_START || byte == END || byte == ESCAPE || byte == RUN;
        if (special)
            g_string_append_c(frame, ESCAPE);
        g_string_append_c(frame, special ? byte ^ ESCAPE_MASK : byte);
    }
    uint8_t sum = 0;
    for (size_t i = 1; i < frame->len; i++)
        sum += frame->str[i];
    g_string_append_printf(frame, "%c%02x", END, sum);
}

void gdb_append_hex(GString *payload, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (const uint8_t *byte = bytes; size > 0; byte++, size--) {
        g_string_append_c(payload, digits[*byte / 16]);
        g_string_append_c(payload, digits[*byte % 16]);
    }
}

bool gdb_take_text(GdbFields *fields, const char *text)
{
    size_t length = strlen(text);
    if (gdb_fields_left(fields) < length || memcmp(fields->next, text, length) != 0)
        return false;
    fields->next += length;
    return true;
}

bool gdb_take_number(GdbFields *fields, uint64_t *number)
{
    const char *digit = fields->next;
    for (*number = 0; digit < fields->end && g_ascii_isxdigit(*digit); digit++) {
        if (*number > UINT64_MAX / 16)
            return false;
        *number = *number * 16 + g_ascii_xdigit_value(*digit);
    }
    bool found = digit > fields->next;
    fields->next = digit;
    return found;
}

bool gdb_take_hex(GdbFields *fields, void *bytes, size_t size)
{
    if (gdb_fields_left(fields) / 2 < size)
        return false;
    for (size_t i = 0; i < size; i++) {
        int high = g_ascii_xdigit_value(fields->next[2 * i]);
        int low = g_ascii_xdigit_value(fields->next[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        ((uint8_t *)bytes)[i] = high << 4 | low;
    }
    fields->next += 2 * size;
    return true;
}
