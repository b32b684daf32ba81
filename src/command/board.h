/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hardware as config files describe it: one adapter, its TAPs, debug ports and targets, with
 * what scripts attach to them. Main thread only.
 */
#pragma once

#include "command/command.h"
#include "target/target.h"

typedef struct Board Board;
typedef struct Handlers Handlers;

/* Recorded from `flash bank`. Flash is never programmed. */
typedef struct {
    char *name, *driver;
    unsigned number; /* among the banks of all targets */
    uint64_t base;
    uint64_t size; /* 0 where the config leaves it to a flash driver to find out */
    unsigned chip_width, bus_width;
} FlashBank;

/* What `target create` makes. It lives as long as the board. */
typedef struct {
    Board *board;
    char *name;
    const char *type_name;
    Target *target; /* NULL if the type has no driver; see board_target_ready() */

    Dap *dap;               /* NULL for a core that has a TAP of its own */
    JtagTap *tap;           /* its own, or that of its DAP */
    Endian endian;          /* as configured: the core may know better */
    bool deferred;          /* examined only when a script asks */
    unsigned smp_group;     /* targets with the same number form a group; 0 for none */
    GPtrArray *flash_banks; /* FlashBank */
    Handlers *events;
    GHashTable *options; /* "-option" to its value, as `cget` returns it */

    char *gdb_port;          /* `-gdb-port`; NULL for the next in line */
    int gdb_max_connections; /* negative for no limit */

    char *failure; /* why the last examination or poll failed; NULL if it did not */
} BoardTarget;

/* The three modes of `reset`. */
typedef enum {
    RESET_RUN,
    RESET_HALT,
    RESET_INIT,
} ResetMode;

/* Each member is optional. */
typedef struct {
    /* The end of `init`, when GDB's ports open. A failure is that of `init`. */
    bool (*initialized)(Board *board, void *context, GError **error);
    /* Any event of a target, such as "halted" or "reset-end", before its script runs. */
    void (*event)(BoardTarget *target, const char *event, void *context);
    /* The start of a reset. */
    void (*reset)(BoardTarget *target, const char *mode, void *context);
} BoardObserver;

typedef struct BoardState BoardState;

struct Board {
    Jim_Interp *interp; /* borrowed */

    Adapter *adapter;      /* NULL before `adapter driver` */
    const char *transport; /* as the user spelt it; NULL until selected */
    JtagChain *chain;
    GPtrArray *daps;    /* Dap */
    GPtrArray *targets; /* BoardTarget, in order of creation */

    /*
     * NULL while there is no target. Whoever serves several clients swaps in each one's own around
     * its commands. In an event's script it is the event's target.
     */
    BoardTarget *current;

    bool initializing; /* `init` has an adapter, and runs the handlers that attach */
    bool initialized;  /* the configuration stage is over */

    BoardState *state; /* private to command/hardware */
};

Board *board_new(Jim_Interp *interp);

/* Leaves the targets as they were found and closes the adapter. Stop any capture first. */
void board_free(Board *board);

/* `observer` is borrowed, until it is removed or the board is freed. */
void board_add_observer(Board *board, const BoardObserver *observer, void *context);
void board_remove_observer(Board *board, const BoardObserver *observer, void *context);

/*
 * What `init` does: finds a probe and a core if the config names none, connects, examines the
 * targets and starts polling. It never halts a core. After a success, further calls do nothing.
 * A target that cannot be examined is logged and tried again by polling.
 */
bool board_init(Board *board, GError **error);

/* What `reset` does, events included. */
bool board_reset(Board *board, ResetMode mode, GError **error);

/* By name, or by number as `targets` lists them. */
BoardTarget *board_find_target(const Board *board, const char *name, GError **error);

/* Registers rows for the current target, and under the name of every target. */
void board_add_target_commands(Board *board, const Command *table, void *data);

/* The target that a call of such a row is for. */
BoardTarget *board_call_target(const Call *call, GError **error);

/* The examined core, or NULL with the reason: before init, no driver, or it does not answer. */
Target *board_target_ready(BoardTarget *target, GError **error);

/* Leaves a running core unexamined where examining would halt it. */
void board_spare_running_cores(Board *board);

/* The same for the current target. */
Target *board_current_ready(Board *board, GError **error);

/*
 * Tells the observers, then runs the event's script, whose failure is logged. Returns whether
 * there is a script. "halted", "resumed" and "gdb-halt" fire by themselves. "gdb-attach" has the
 * default script `halt 1000`.
 */
bool board_fire(BoardTarget *target, const char *event);

/* target_resume() and target_step() between their "-start" and "-end" events. */
bool board_resume(BoardTarget *target, GError **error);
bool board_step(BoardTarget *target, GError **error);

/*
 * Targets are polled ten times a second. Between a hold and its release, which nest, they are
 * polled every few milliseconds: for someone who waits for a halt.
 */
void board_hold_fast_polling(Board *board);
void board_release_fast_polling(Board *board);

/*
 * Writes RAM. For flash, and other memory that does not take writes, succeeds only if it already
 * holds the bytes, and otherwise says to flash with the usual tool (ERROR_UNSUPPORTED).
 */
bool board_load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                       GError **error);
