/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One exchange with a debug port as clock cycles, on either transport. No I/O. */
#pragma once

#include "adapter/transfer.h"
#include "port/jtag.h"

typedef enum {
    ANSWER_OK,
    ANSWER_WAIT,
    ANSWER_FAULT,
    ANSWER_BAD_PARITY,
    ANSWER_NONE,
} Answer;

typedef struct {
    uint8_t address; /* as in adapter/transfer.h */
    bool read;
    uint32_t value;
} Request;

/* Cycles in the making. */
typedef struct {
    Clocks *clocks;
    const JtagTap *tap;
    unsigned instruction; /* JTAG: what the IR holds; 0 at the start */
} Wire;

typedef struct {
    /* Returns the position that `decode` needs. */
    size_t (*encode)(Wire *wire, Request request);
    Answer (*decode)(const Clocks *clocks, size_t position, bool read, uint32_t *value);
    /* Every read is posted and any next exchange brings its value; else only reads of an AP are. */
    bool posts_everything;
} DpCodec;

extern const DpCodec swd_codec;
extern const DpCodec jtag_dp_codec;
