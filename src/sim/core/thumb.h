/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs Thumb code for an exact number of cycles. Unicorn by itself cannot stop inside an IT block,
 * and does not report the instructions that it skips there. */
#pragma once

#include "sim/core/engine.h"

typedef enum {
    THUMB_PAUSED,     /* out of cycles, asked to pause, or after a change of interrupt masks */
    THUMB_BREAKPOINT, /* `breaks_at` said so; the instruction has not run */
    THUMB_BKPT,       /* the PC is on it */
    THUMB_SVC,        /* the PC is after it, as for the hints */
    THUMB_WFI,
    THUMB_WFE,
    THUMB_SEV,
    THUMB_DATA_ABORT,
    THUMB_FETCH_ABORT, /* the PC is the address that could not be fetched */
    THUMB_UNDEFINED,
} ThumbStop;

typedef struct {
    Engine *engine;
    uint32_t pc; /* of the next instruction. Unicorn's own copy counts only during a run */

    /* NULL while no breakpoint or watchpoint is set, which lets IT blocks run at full speed. */
    bool (*breaks_at)(void *context, uint32_t address);
    void *context;

    uint64_t limit; /* the engine's cycle count at which to pause */
    ThumbStop stop;
    bool stopped;           /* by the hook, which has set `pc` */
    bool entering_it_block; /* the last instruction was an IT that is to be stepped through */
    unsigned it_remaining;  /* instructions of an IT block that Unicorn will not interrupt */
    uint32_t it_next;
} Thumb;

/* The engine's code hook. Its context is the Thumb. */
void thumb_before_instruction(uc_engine *unicorn, uint64_t address, uint32_t size, void *context);

/* Runs `cycles` cycles, at least 1, or stops early. */
ThumbStop thumb_run(Thumb *thumb, uint64_t cycles);

/* From within a run: ends it after the current instruction or IT block. */
static inline void thumb_pause(Thumb *thumb)
{
    thumb->limit = 0;
}
