/* SPDX-License-Identifier: GPL-2.0-or-later */
/* JTAG test access ports in a row (IEEE 1149.1). */
#pragma once

#include "sim/board.h"

typedef struct {
    unsigned ir_length;
    uint32_t idcode, idcode_instruction;

    /* The other data registers, of up to 64 bits. `capture` returns the length of the one that
     * the instruction selects, or 0 for BYPASS. Both are NULL if there are none. */
    unsigned (*capture)(void *self, uint32_t instruction, uint64_t *value);
    void (*update)(void *self, uint32_t instruction, uint64_t value);
    void *self;
} TapModel;

/* Adds a TAP at the TDO end of the board's chain. */
void tap_add(Board *board, const TapModel *model);

typedef enum {
    TAP_RESET,
    TAP_IDLE,
    TAP_SELECT,
    TAP_CAPTURE,
    TAP_SHIFT,
    TAP_EXIT1,
    TAP_PAUSE,
    TAP_EXIT2,
    TAP_UPDATE,
} TapState;

typedef struct {
    GPtrArray *taps;
    TapState state;
    bool on_ir; /* which of the state diagram's two columns */
} ScanChain;

void scan_chain_reset(ScanChain *chain);
bool scan_chain_tdo(const ScanChain *chain);
void scan_chain_clock(ScanChain *chain, bool tms, bool tdi);
