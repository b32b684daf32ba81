/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a board needs of a processor, whatever its architecture. */
#pragma once

#include "sim/core/ledger.h"

typedef struct Core Core;

typedef struct {
    /* Runs up to an instant that is not before the last one. */
    void (*advance)(Core *core, SimTime until);

    /* The system reset line. It leaves the debug logic alone. */
    void (*hold_in_reset)(Core *core, bool held);

    /* The external debug request. */
    void (*request_halt)(Core *core);

    /* Halts before the next instruction, and sets the registers that a debugger would have. */
    void (*start_halted)(Core *core);

    /* False if there is no such interrupt. */
    bool (*raise_interrupt)(Core *core, unsigned number);

    /* Adds the run state and debug registers to the core's ground truth. */
    void (*describe)(Core *core, json_t *truth);

    /* NULL where memory is never clocked along with the core. */
    bool (*sleeps)(const Core *core);
} CoreKind;

/* The first member of each architecture's own structure. */
struct Core {
    const CoreKind *kind;
    Ledger *ledger;
    bool switched_off, held; /* this core alone: see board.h */
};
