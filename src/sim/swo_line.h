/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SWO wire, from the FIFO and transmitter on the chip to the UART and buffer in a probe. */
#pragma once

#include "sim/timeline.h"

typedef struct SwoLine SwoLine;

SwoLine *swo_line_new(void);
void swo_line_free(SwoLine *line);

/* The chip's end. */

/* How the packets that follow leave the chip. */
typedef struct {
    SimTime bit_time;
    bool connected; /* to the pin; else they leave the FIFO and go nowhere */
    bool plain;     /* NRZ, unformatted: anything else is noise to a UART */
} SwoSignal;

/* False, with nothing sent, if the FIFO has no room for the whole packet. */
bool swo_line_send(SwoLine *line, SimTime now, SwoSignal signal, const uint8_t *packet,
                   size_t size);

bool swo_line_busy(const SwoLine *line, SimTime now);

/* Interference: the probe receives that many random bytes. */
void swo_line_add_noise(SwoLine *line, size_t size);

/* The probe's end. Probes get the line from wire_swo(). */

/* Empties the buffer, and receives from now on. */
void swo_line_listen(SwoLine *line, uint32_t baud, size_t buffer_size);

/* What is in the buffer stays. */
void swo_line_stop_listening(SwoLine *line);

/* Bytes in the buffer. */
size_t swo_line_count(const SwoLine *line, SimTime now);

/* Moves `size` of those. */
void swo_line_take(SwoLine *line, uint8_t *bytes, size_t size);

/* Whether the buffer has been too full for a byte since the last call. */
bool swo_line_take_overrun(SwoLine *line);
