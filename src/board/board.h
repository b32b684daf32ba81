/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hardware as config files describe it: an adapter, TAPs, debug ports and targets. */
#pragma once

#include "board/chip.h"
#include "port/jtag_raw.h"
#include "target/riscv/driver.h"

typedef struct Board Board;

/* Recorded from `flash bank`. Flash is never programmed. */
typedef struct {
    char *name, *driver;
    unsigned number; /* among the banks of all targets */
    uint64_t base;
    uint64_t size; /* 0 where the config leaves it to a flash driver to find out */
    unsigned chip_width, bus_width;
} FlashBank;

typedef struct {
    uint64_t base, size;
} MemoryRange;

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
    GPtrArray *flash_banks; /* FlashBank */
    GArray *ram_regions;    /* MemoryRange: RAM where flash would be suspected */
    MemoryRange work_area;  /* RAM too */
    GHashTable *options;    /* "-option" to its value, as `cget` returns it */

    char *gdb_port;          /* `-gdb-port`; NULL for the next in line */
    int gdb_max_connections; /* negative for no limit */

    char *failure;     /* why the last examination or poll failed; NULL if it did not */
    bool misses_reset; /* it did not answer when the present reset began, but another core did */
} BoardTarget;

/* What `reset_config` and its relatives say of the reset lines. */
typedef enum {
    WIRING_SRST = 1 << 0,
    WIRING_TRST = 1 << 1,
    WIRING_SRST_PULLS_TRST = 1 << 2,
    WIRING_TRST_PULLS_SRST = 1 << 3,
    WIRING_SRST_NOGATE = 1 << 4, /* the debug port answers while SRST is asserted */
    WIRING_TRST_OPEN_DRAIN = 1 << 5,
    WIRING_SRST_PUSH_PULL = 1 << 6,
    WIRING_CONNECT_UNDER_SRST = 1 << 7,
} Wiring;

typedef enum {
    SRST_PULSE,
    SRST_DELAY,
    TRST_PULSE,
    TRST_DELAY,
    RESET_TIME_COUNT,
} ResetTime;

/* Each member is optional. */
typedef struct {
    /* The end of `init`, when GDB's ports open. A failure is that of `init`. */
    bool (*initialized)(Board *board, void *context, GError **error);
    /* Any event of a target, such as "halted" or "reset-end", before its script runs. */
    void (*event)(BoardTarget *target, const char *event, void *context);
    /* The start of a reset. */
    void (*reset)(BoardTarget *target, const char *mode, void *context);
    /* Just before a debugger's write to memory, under the link's lock. */
    void (*write)(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                  void *context);
} BoardObserver;

/* Sets *done when the wait is over. A failure ends it too. */
typedef bool (*WaitCheck)(void *context, bool *done, GError **error);

/* What the board needs of the scripting language. An `object` is a BoardTarget or a JtagTap. */
typedef struct {
    bool (*has_handler)(Board *board, const void *object, const char *event);
    /* Returns false after a failure, which it logs as that of `owner`. */
    bool (*run_handler)(Board *board, const void *object, const char *event, const char *owner);
    /* Runs a command that config files may redefine. `argument` may be NULL. */
    bool (*call_hook)(Board *board, const char *name, const char *argument, GError **error);
    /* Serves timers and other clients meanwhile. */
    bool (*wait)(Board *board, Nanoseconds timeout, WaitCheck check, void *context, GError **error);
    void (*print)(Board *board, const char *text);
    void (*target_added)(BoardTarget *target);
    void (*dap_added)(Board *board, Dap *dap);
    GDestroyNotify free_context;
} BoardScripting;

/* Main thread only. */
struct Board {
    const BoardScripting *scripting;
    void *scripting_context;

    Adapter *adapter;           /* NULL before `adapter driver` */
    const char *transport;      /* as the user spelt it; NULL until selected */
    GHashTable *early_settings; /* an AdapterSetting to its words, until there is an adapter */
    unsigned speed_khz;         /* 0 for the driver's own */
    unsigned wiring;            /* Wiring */
    unsigned reset_ms[RESET_TIME_COUNT];

    JtagChain *chain;
    GPtrArray *routed_taps; /* those declared -disable, which a TAP reset takes out again */
    TapState tap_state;     /* where a raw scan has left the chain */

    GPtrArray *daps;      /* Dap */
    GPtrArray *targets;   /* BoardTarget, in order of creation */
    unsigned flash_banks; /* how many */
    RiscvSettings riscv;
    Chip chip; /* as discovered, where the config names no target */

    /*
     * NULL while there is no target. Whoever serves several clients swaps in each one's own around
     * its commands. In an event's script it is the event's target.
     */
    BoardTarget *current;

    bool in_init, in_reset;
    bool reset_halts;  /* the present reset is to end with the cores halted */
    bool initializing; /* `init` has an adapter, and runs the handlers that attach */
    bool initialized;  /* the configuration stage is over */

    unsigned poll_source, fast_holds;
    Nanoseconds next_retry;
    bool polling_off;
    unsigned resets_seen; /* the sum of Target.resets at the last poll */

    GArray *observers;
    unsigned event_depth; /* of handlers that run inside one another */
    GHashTable *notices;  /* those already given */
};

Board *board_new(const BoardScripting *scripting, void *context);

/* Leaves the targets as they were found and closes the adapter. Stop any capture first. */
void board_free(Board *board);

/* Logs the text the first time only. */
void board_notice(Board *board, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool board_uses_jtag(const Board *board)
{
    return board->transport && strstr(board->transport, "jtag");
}

static inline bool board_wired(const Board *board, unsigned flags)
{
    return (board->wiring & flags) == flags;
}

/* `observer` is borrowed, until it is removed or the board is freed. */
void board_add_observer(Board *board, const BoardObserver *observer, void *context);
void board_remove_observer(Board *board, const BoardObserver *observer, void *context);

/* Tells the observers, and does as target_write_memory(). The target must be ready. */
bool board_overwrite(BoardTarget *target, uint64_t address, unsigned width, const uint8_t *bytes,
                     size_t size, GError **error);
bool board_announce_init(Board *board, GError **error);
void board_announce_reset(Board *board, const char *mode);

/*
 * Tells the observers, then runs the event's handler, whose failure is logged. Returns whether
 * there is a handler. "halted", "resumed" and "gdb-halt" fire by themselves.
 */
bool board_fire(BoardTarget *target, const char *event);

/* The same, but returns whether nothing failed. */
bool board_fire_checked(BoardTarget *target, const char *event);

/* Logs where and why the core has halted. */
void board_report_halt(const BoardTarget *target);

/* Takes the DAP, and returns it. */
Dap *board_add_dap(Board *board, Dap *dap);
Dap *board_find_dap(const Board *board, const char *name, GError **error);

/* A target that is not yet part of the board. Adding it makes it the current one. */
BoardTarget *board_target_new(Board *board, const char *name, const char *type_name,
                              const TargetType *type);
void board_target_free(BoardTarget *target);
void board_place_target(BoardTarget *target, Dap *dap, JtagTap *tap);
void board_add_target(Board *board, BoardTarget *target);

/* Makes these BoardTargets an SMP group. */
void board_group_targets(const GPtrArray *targets);

/* By name, or by number as `targets` lists them. */
BoardTarget *board_find_target(const Board *board, const char *name, GError **error);
BoardTarget *board_current_target(const Board *board, GError **error);

/* Whether it has a driver and its TAP is in the chain. Checking also makes the chain ready. */
bool board_target_reachable(const BoardTarget *target);
bool board_check_reachable(const BoardTarget *target, GError **error);

/* The examined core, or NULL with the reason: before init, no driver, or it does not answer. */
Target *board_target_ready(BoardTarget *target, GError **error);
Target *board_current_ready(Board *board, GError **error);

/* Leaves a running core unexamined where examining would halt it. */
void board_spare_running_cores(Board *board);

/* target_resume() and target_step() between their "-start" and "-end" events. */
bool board_resume(BoardTarget *target, GError **error);
bool board_step(BoardTarget *target, GError **error);
