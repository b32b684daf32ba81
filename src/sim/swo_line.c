/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/swo_line.h"

enum {
    FIFO_BYTES = 16,
    FRAME_BITS = 10, /* start, eight of data, stop */
    NOISE_SEED = 1,
};

struct SwoLine {
    SimTime byte_time, busy_until;
    GRand *noise;

    SimTime listening_bit_time; /* 0 while nobody listens */
    size_t buffer_size;
    GByteArray *received; /* its last bytes may still be in the FIFO */
    size_t pending;       /* at most this many */
    bool overrun;
};

SwoLine *swo_line_new(void)
{
    SwoLine *line = g_new(SwoLine, 1);
    *line = (SwoLine){.noise = g_rand_new_with_seed(NOISE_SEED), .received = g_byte_array_new()};
    return line;
}

void swo_line_free(SwoLine *line)
{
    g_byte_array_unref(line->received);
    g_rand_free(line->noise);
    g_free(line);
}

bool swo_line_busy(const SwoLine *line, SimTime now)
{
    return now < line->busy_until;
}

static size_t bytes_in_fifo(const SwoLine *line, SimTime now)
{
    return swo_line_busy(line, now) ? (line->busy_until - now - 1) / line->byte_time + 1 : 0;
}

static void receive(SwoLine *line, uint8_t byte)
{
    if (line->received->len < line->buffer_size) {
        g_byte_array_append(line->received, &byte, 1);
        line->pending++;
    } else {
        line->overrun = true;
    }
}

void swo_line_add_noise(SwoLine *line, size_t size)
{
    for (size_t i = 0; line->listening_bit_time && i < MIN(size, line->buffer_size + 1); i++)
        receive(line, g_rand_int(line->noise));
}

/* The level of the line during a bit of the packet, and after it. */
static bool level(const uint8_t *packet, size_t size, size_t bit)
{
    size_t index = bit / FRAME_BITS;
    return index >= size || (packet[index] << 1 | 1 << (FRAME_BITS - 1)) >> bit % FRAME_BITS & 1;
}

/* As a UART does it: from each falling edge, samples at the middles of its own bits. */
static void receive_waveform(SwoLine *line, SimTime bit_time, const uint8_t *packet, size_t size)
{
    SimTime own = line->listening_bit_time;
    for (size_t bit = 0; bit < size * FRAME_BITS; bit++) {
        if (level(packet, size, bit) || (bit > 0 && !level(packet, size, bit - 1)))
            continue;
        SimTime instant = (SimTime)bit * bit_time + own / 2;
        unsigned byte = 0;
        for (unsigned i = 0; i < 8; i++) {
            instant += own;
            byte |= level(packet, size, instant / bit_time) << i;
        }
        receive(line, byte);
        bit = (instant + own) / bit_time;
    }
}

bool swo_line_send(SwoLine *line, SimTime now, SwoSignal signal, const uint8_t *packet, size_t size)
{
    if (bytes_in_fifo(line, now) + size > FIFO_BYTES)
        return false;
    if (!swo_line_busy(line, now))
        line->pending = 0;
    line->byte_time = FRAME_BITS * signal.bit_time;
    line->busy_until = MAX(line->busy_until, now) + (SimTime)size * line->byte_time;

    if (!signal.connected || !line->listening_bit_time)
        return true;
    if (signal.plain)
        receive_waveform(line, signal.bit_time, packet, size);
    else
        swo_line_add_noise(line, size);
    return true;
}

void swo_line_listen(SwoLine *line, uint32_t baud, size_t buffer_size)
{
    g_byte_array_set_size(line->received, 0);
    line->listening_bit_time = SECOND / baud;
    line->buffer_size = buffer_size;
    line->pending = 0;
    line->overrun = false;
}

void swo_line_stop_listening(SwoLine *line)
{
    line->listening_bit_time = 0;
}

size_t swo_line_count(const SwoLine *line, SimTime now)
{
    size_t on_the_way = MIN(bytes_in_fifo(line, now), line->pending);
    return line->received->len - MIN(on_the_way, line->received->len);
}

void swo_line_take(SwoLine *line, uint8_t *bytes, size_t size)
{
    if (size == 0)
        return;
    memcpy(bytes, line->received->data, size);
    g_byte_array_remove_range(line->received, 0, size);
}

bool swo_line_take_overrun(SwoLine *line)
{
    bool overrun = line->overrun;
    line->overrun = false;
    return overrun;
}
