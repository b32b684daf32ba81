/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watches SWDIO/TMS for line resets and the sequences that switch protocols (ADIv5, chapter B5). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PROTOCOL_JTAG,
    PROTOCOL_SWD,
    PROTOCOL_DORMANT,
} Protocol;

typedef struct {
    Protocol protocol;
    bool has_dormant_state;
    unsigned ones;           /* in a row, up to a line reset's worth */
    unsigned sequence_due;   /* clocks until what followed a line reset is complete */
    unsigned activation_due; /* likewise for a selection alert */
    uint64_t newer, older;   /* the last 128 levels; the newest is bit 63 of `newer` */
} Selector;

/* The most clocks that the next selector_clock() may be given. */
unsigned selector_stride(const Selector *selector);

/* Takes the levels at `count` rising edges. True while the line is in reset. */
bool selector_clock(Selector *selector, uint64_t levels, unsigned count);
