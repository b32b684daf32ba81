/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/ftdi/mpsse.h"

enum {
    /* A shift command is a sum of these. */
    SHIFT_OUT_ON_FALLING = 0x01,
    SHIFT_BITS = 0x02,
    SHIFT_IN_ON_FALLING = 0x04,
    SHIFT_LSB_FIRST = 0x08,
    SHIFT_TDI = 0x10,
    SHIFT_TDO = 0x20,
    SHIFT_TMS = 0x40,

    SET_LOW_PINS = 0x80,
    SET_HIGH_PINS = 0x82,
    LOOPBACK_OFF = 0x85,
    SET_DIVISOR = 0x86,
    SEND_NOW = 0x87,
    PRESCALER_OFF = 0x8A,
    THREE_PHASE_OFF = 0x8D,
    ADAPTIVE_CLOCK_OFF = 0x97,

    /* The engine answers a command that it lacks with NO_SUCH_COMMAND and that command. */
    MARKER = 0xAA,
    NO_SUCH_COMMAND = 0xFA,
    MARKER_REPLY_SIZE = 2,

    HIGH_SPEED_MAX_HZ = 30000000,
    FULL_SPEED_MAX_HZ = 6000000,
    MAX_DIVISOR = 65536,

    MAX_SHIFT_CYCLES = 65536 * 8,
    MAX_TMS_CYCLES = 6, /* an FT2232 is reported to get the last of 7 wrong */
    TMS_COMMAND_TDI = 0x80,
};

/* Whole bytes, or fewer than 8 bits. */
typedef struct {
    size_t position, count;
} Capture;

Mpsse *mpsse_new(Clocks *clocks)
{
    Mpsse *mpsse = g_new0(Mpsse, 1);
    mpsse->commands = g_byte_array_new();
    mpsse->clocks = clocks;
    mpsse->captures = g_array_new(false, false, sizeof(Capture));
    return mpsse;
}

void mpsse_free(Mpsse *mpsse)
{
    g_byte_array_unref(mpsse->commands);
    g_array_unref(mpsse->captures);
    g_free(mpsse);
}

#define EMIT(mpsse, ...)                                                                           \
    g_byte_array_append((mpsse)->commands, (uint8_t[]){__VA_ARGS__},                               \
                        sizeof((uint8_t[]){__VA_ARGS__}))

void mpsse_change_pins(Mpsse *mpsse, Pins *pins, Pins wanted)
{
    unsigned changed = (pins->levels ^ wanted.levels) | (pins->outputs ^ wanted.outputs);
    if (changed & 0xFF)
        EMIT(mpsse, SET_LOW_PINS, wanted.levels, wanted.outputs);
    if (changed >> 8)
        EMIT(mpsse, SET_HIGH_PINS, wanted.levels >> 8, wanted.outputs >> 8);
    *pins = wanted;
}

void mpsse_set_up(Mpsse *mpsse, bool high_speed, Pins pins)
{
    EMIT(mpsse, LOOPBACK_OFF);
    if (high_speed)
        EMIT(mpsse, PRESCALER_OFF, THREE_PHASE_OFF, ADAPTIVE_CLOCK_OFF);
    mpsse_change_pins(mpsse, &(Pins){.levels = ~pins.levels}, pins);
}

unsigned mpsse_set_clock(Mpsse *mpsse, bool high_speed, unsigned hz)
{
    unsigned max_hz = high_speed ? HIGH_SPEED_MAX_HZ : FULL_SPEED_MAX_HZ;
    unsigned divisor = MIN((max_hz - 1) / hz + 1, MAX_DIVISOR);
    EMIT(mpsse, SET_DIVISOR, divisor - 1, (divisor - 1) >> 8);
    return max_hz / divisor;
}

static void note_capture(Mpsse *mpsse, size_t position, size_t count)
{
    g_array_append_vals(mpsse->captures, &(Capture){position, count}, 1);
    mpsse->reply_size += (count + 7) / 8;
}

/* One command: `count` is whole bytes, or fewer than 8 bits. */
static void add_shift(Mpsse *mpsse, uint8_t shift, size_t position, size_t count)
{
    size_t size = (count + 7) / 8;
    if (count < 8)
        EMIT(mpsse, shift | SHIFT_LSB_FIRST | SHIFT_BITS, count - 1);
    else
        EMIT(mpsse, shift | SHIFT_LSB_FIRST, size - 1, (size - 1) >> 8);

    if (shift & SHIFT_TDI) {
        size_t end = mpsse->commands->len;
        g_byte_array_set_size(mpsse->commands, end + size);
        clocks_pack(mpsse->clocks, position, count, CLOCK_OUT, mpsse->commands->data + end);
    }
    if (shift & SHIFT_TDO)
        note_capture(mpsse, position, count);
}

static void add_run(Mpsse *mpsse, uint8_t shift, size_t position, size_t count)
{
    size_t odd = count % 8;
    if (count > odd)
        add_shift(mpsse, shift, position, count - odd);
    if (odd)
        add_shift(mpsse, shift, position + count - odd, odd);
}

/* TDI stands still meanwhile. TMS stays as the last cycle had it, which the next bit repeats. */
static void add_tms(Mpsse *mpsse, uint8_t shift, size_t position, size_t count)
{
    const uint8_t *cycles = mpsse->clocks->cycles->data + position;
    uint8_t bits;
    clocks_pack(mpsse->clocks, position, count, CLOCK_TMS, &bits);
    bits |= (cycles[count - 1] & CLOCK_TMS ? 1 << count : 0) |
            (cycles[0] & CLOCK_OUT ? TMS_COMMAND_TDI : 0);
    EMIT(mpsse, shift | SHIFT_TMS | SHIFT_LSB_FIRST | SHIFT_BITS, count - 1, bits);
    if (shift & SHIFT_TDO)
        note_capture(mpsse, position, count);
}

void mpsse_add_jtag(Mpsse *mpsse, bool late)
{
    const Clocks *clocks = mpsse->clocks;
    const uint8_t *cycles = clocks->cycles->data;
    for (size_t at = 0, count; at < clocks->cycles->len; at += count) {
        uint8_t shift = SHIFT_OUT_ON_FALLING;
        if (cycles[at] & CLOCK_CAPTURE)
            shift |= SHIFT_TDO | (late ? SHIFT_IN_ON_FALLING : 0);

        /* A data command leaves TMS as it is. */
        if (at > 0 && !((cycles[at - 1] | cycles[at]) & CLOCK_TMS)) {
            count = clocks_run_length(clocks, at, CLOCK_TMS | CLOCK_CAPTURE, MAX_SHIFT_CYCLES);
            add_run(mpsse, shift | SHIFT_TDI, at, count);
        } else {
            count = clocks_run_length(clocks, at, CLOCK_OUT | CLOCK_CAPTURE, MAX_TMS_CYCLES);
            add_tms(mpsse, shift, at, count);
        }
    }
}

void mpsse_add_swd(Mpsse *mpsse, Pins *pins, Pins driving, Pins listening)
{
    const Clocks *clocks = mpsse->clocks;
    for (size_t at = 0, count; at < clocks->cycles->len; at += count) {
        uint8_t cycle = clocks->cycles->data[at];
        if (cycle & CLOCK_RELEASE) {
            count = clocks_run_length(clocks, at, CLOCK_RELEASE, MAX_SHIFT_CYCLES);
            mpsse_change_pins(mpsse, pins, listening);
            add_run(mpsse, SHIFT_TDO, at, count);
        } else {
            count = clocks_run_length(clocks, at, CLOCK_RELEASE | CLOCK_CAPTURE, MAX_SHIFT_CYCLES);
            mpsse_change_pins(mpsse, pins, driving);
            uint8_t reads = cycle & CLOCK_CAPTURE ? SHIFT_TDO : 0;
            add_run(mpsse, SHIFT_TDI | SHIFT_OUT_ON_FALLING | reads, at, count);
        }
    }
}

/* Replies have no framing, and JTAG has no parity. The marker shows that none was lost or added. */
void mpsse_finish(Mpsse *mpsse)
{
    EMIT(mpsse, MARKER, SEND_NOW);
    mpsse->reply_size += MARKER_REPLY_SIZE;
}

bool mpsse_decode(const Mpsse *mpsse, const uint8_t *reply, GError **error)
{
    const uint8_t *marker = reply + mpsse->reply_size - MARKER_REPLY_SIZE;
    if (marker[0] != NO_SUCH_COMMAND || marker[1] != MARKER)
        return fail(error, ERROR_LINK, "the probe's reply is garbled: it is out of step");

    for (unsigned i = 0; i < mpsse->captures->len; i++) {
        Capture capture = g_array_index(mpsse->captures, Capture, i);
        /* Loose bits are shifted in from the top. */
        uint8_t loose = *reply >> (8 - capture.count % 8);
        clocks_unpack(mpsse->clocks, capture.position, capture.count,
                      capture.count < 8 ? &loose : reply);
        reply += (capture.count + 7) / 8;
    }
    return true;
}
