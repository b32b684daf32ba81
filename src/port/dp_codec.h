/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One exchange with a debug port as clock cycles, on either transport. No I/O. */
#pragma once

#include "adapter/transfer.h"
#include "port/jtag.h"

typedef enum {
    DP_ACK_OK,
    DP_ACK_WAIT,
    DP_ACK_FAULT,
    DP_ACK_BAD_PARITY,
    DP_ACK_NONE,
} DpAck;

typedef struct {
    uint8_t address; /* as in adapter/transfer.h */
    bool read;
    uint32_t value;
} DpRequest;

/* Cycles in the making. */
typedef struct {
    Clocks *clocks;
    const JtagTap *tap;
    unsigned instruction; /* JTAG: what the IR holds; 0 at the start */
} DpEncoder;

typedef struct {
    /* Returns the position that `decode` needs. */
    size_t (*encode)(DpEncoder *encoder, DpRequest request);
    DpAck (*decode)(const Clocks *clocks, size_t position, bool read, uint32_t *value);
    /* Every read is posted and any next exchange brings its value; else only reads of an AP are. */
    bool posts_everything;
} DpCodec;

extern const DpCodec swd_codec;
extern const DpCodec jtag_dp_codec;
