/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A board: cores on a bus, and the debug ports that lead to them. It owns all its parts. */
#pragma once

#include "sim/breaches.h"
#include "sim/core/core.h"
#include "sim/faults.h"
#include "sim/riscv/features.h"
#include "sim/swo_line.h"

typedef enum {
    PCSR_PRESENT,
    PCSR_ABSENT,
    PCSR_STUB,
} PcsrKind;

typedef struct {
    const char *firmware;
    uint32_t core_hertz;
    PcsrKind pcsr;
    bool starts_halted;
    bool lockstep;
    RiscvFeatures riscv;
} BoardSettings;

typedef struct Board Board;

typedef struct {
    const char *name;
    unsigned elf_machine;
    bool starts_dormant; /* the debug pins answer only after the selection alert */

    /* Called before and after the firmware is loaded. */
    void (*add_memories)(Board *board);
    void (*add_cores)(Board *board);
    const void *details; /* for those two, where boards share them */
} BoardModel;

struct Board {
    const BoardModel *model;
    BoardSettings settings;
    Timeline timeline;
    Breaches *breaches;
    Faults faults;

    Bus *bus;
    SwoLine *swo;
    GArray *functions;
    GPtrArray *cores;       /* Core */
    GPtrArray *debug_ports; /* Dp: those on SWD. Several make a multi-drop line */
    GPtrArray *taps;        /* Tap: the JTAG chain, from TDI to TDO */
    GArray *parts;

    bool powered, srst;
    bool reset_requested; /* by a core, which cannot be reset in mid-instruction */
    SimTime cores_at;

    SimTime cleared_at;
    uint64_t transfers, wire_clocks;
    uint64_t peripheral_reads; /* by a debugger, in a Cortex-M's Peripheral region */

    /* Optional: the chip's logic outside the cores. It hears of time that passes and of resets. */
    void *chip;
    void (*advance_chip)(void *chip, SimTime duration);
    SimTime (*time_to_interrupt)(void *chip); /* above 0; may be NULL */
    void (*reset_chip)(void *chip);

    /* Called ahead of each transfer. */
    void (*on_transfer)(void *context);
    void *on_transfer_context;
};

Board *board_new(const BoardModel *model, const BoardSettings *settings, GError **error);
void board_free(Board *board);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Board, board_free)

/* Hands a part over, and returns it. `power_on` may be NULL; it is called whenever power comes,
 * the first time included. */
void *board_adopt(Board *board, void *part, void (*power_on)(void *part), GDestroyNotify destroy);

/* Runs the cores up to the timeline. Whoever looks at them or acts on them calls this first. */
void board_catch_up(Board *board);

void board_set_power(Board *board, bool powered);
void board_set_srst(Board *board, bool asserted);
void board_pulse_reset(Board *board);

/* One core's own power, without which it forgets its debug registers, and its own reset line. */
void board_switch_core_off(Board *board, Core *core, bool off);
void board_hold_core(Board *board, Core *core, bool held);

/* Only the loss of its debug registers, for a chip that resets those too. */
void board_reset_debug_logic(Board *board, Core *core);

/* For debug ports: a transfer has begun. */
void board_count_transfer(Board *board);

void board_clear_truth(Board *board);
json_t *board_truth(Board *board);
