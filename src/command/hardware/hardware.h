/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. Everyone else uses command/board.h. */
#pragma once

#include "adapter/attached.h"
#include "command/arguments.h"
#include "command/hardware/handlers.h"
#include "port/jtag_raw.h"
#include "target/riscv/driver.h"

#include <inttypes.h>

#define FLASH_ADVICE PACKAGE_NAME " does not program flash: flash the firmware with your usual tool"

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

/* What scripts set on a DAP beyond the port's own settings. */
typedef struct {
    Dap *dap;
    uint64_t selected_ap;
} BoardDap;

struct BoardState {
    Session *session;
    GArray *observers;
    GArray *target_tables;
    GPtrArray *owned;    /* blocks that registered commands point into */
    GHashTable *notices; /* those already given */
    GHashTable *records; /* a recorded command to its arguments */

    /* Made before `adapter driver`, or with none. */
    GHashTable *early_settings; /* an AdapterSetting to its words */
    unsigned speed_khz;         /* 0 for the driver's own */

    unsigned wiring; /* Wiring */
    unsigned reset_ms[RESET_TIME_COUNT];

    GHashTable *tap_events; /* a JtagTap to its Handlers */
    GPtrArray *routed_taps; /* those declared -disable, which a TAP reset takes out again */
    TapState tap_state;     /* where a raw scan has left the chain */
    GHashTable *daps;       /* a name to its BoardDap */
    GPtrArray *components;  /* Component */
    unsigned smp_groups, flash_banks; /* how many */

    RiscvSettings riscv;

    unsigned poll_source, fast_holds;
    Nanoseconds next_retry;
    bool polling_off;

    bool in_init, in_reset;
    unsigned event_depth;
};

static inline Board *call_board(const Call *call)
{
    return session_board(call->session);
}

/* board.c */

/* Logs the text the first time only. */
void board_notice(Board *board, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Refuses a name for a new object that Tcl could not call, or that would hide a command. */
bool board_check_new_name(const Board *board, const char *name, GError **error);

/* A target that is not yet part of the board. */
BoardTarget *board_target_new(Board *board, const char *name, const char *type_name,
                              const TargetType *type);
void board_target_free(BoardTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoardTarget, board_target_free)

/* Takes the target, makes it the current one and gives it its commands. */
void board_add_target(Board *board, BoardTarget *target);

/* Whether it has a driver and its TAP is in the chain. */
bool board_target_reachable(const BoardTarget *target);

/* The same with the reason, and with the chain made ready for use. */
bool board_check_reachable(const BoardTarget *target, GError **error);

/* Like board_add_target_commands(), but only under the targets' names. */
void board_add_object_commands(Board *board, const Command *table, void *data);

/* board_target_ready() of board_call_target(). */
Target *call_core(const Call *call, GError **error);

/* Runs a command that config files may redefine, with one argument or none. */
bool board_call_hook(Board *board, const char *name, const char *argument, GError **error);

/* Makes a list the result: for each of `objects`, the string that its member at `offset` has. */
bool call_return_names(Call *call, const GPtrArray *objects, size_t offset);

/* Logs where and why the core has halted. */
void board_report_halt(const BoardTarget *target);

void board_announce_reset(Board *board, const char *mode);
bool board_announce_init(Board *board, GError **error);

/* adapter.c */

/* Takes the adapter, also on failure, and gives it the settings made so far. */
bool board_set_adapter(Board *board, Adapter *adapter, GError **error);

/* The value of `adapter NAME ...` that was given with no adapter there; or NULL. */
char *board_early_setting(const Board *board, const char *name);

/* transport.c */

/* Selects the adapter's first transport if there is none yet; with no adapter, `fallback`. */
const char *board_transport(Board *board, const char *fallback);
bool board_apply_transport(Board *board, GError **error);
bool board_uses_jtag(const Board *board);

/* tap.c */

JtagTap *board_find_tap(const Board *board, const char *name, GError **error);

/* Resets the TAPs by TMS, reads their IDs and fires their events. Does nothing under SWD. */
bool board_start_chain(Board *board, GError **error);

/* scan.c */

/* Takes the chain back to Run-Test/Idle, from wherever a raw scan has left it. */
bool board_settle_chain(Board *board, GError **error);

/* dap.c */

BoardDap *board_add_dap(Board *board, const char *name, JtagTap *tap);
BoardDap *board_find_dap(const Board *board, const char *name, GError **error);
bool board_connect_daps(Board *board, GError **error);

/* target.c */

void board_place_target(BoardTarget *target, Dap *dap, JtagTap *tap);

/* memory.c */

bool check_address_range(const Target *core, uint64_t address, uint64_t size, GError **error);

/* stand_ins.c: handlers for the rows of commands that are not implemented. */

/* Keeps the arguments, and returns them when there are none. */
bool handle_recorded(Call *call, GError **error);
bool handle_refused(Call *call, GError **error);

/* In an event handler a notice, once; otherwise refused. */
bool handle_skipped(Call *call, GError **error);

bool is_stand_in(const char *name);

/* flash.c */

/* In words, and with the code that lies under software breakpoints. */
bool read_image_bytes(Target *core, uint64_t address, uint8_t *bytes, size_t size, GError **error);

/* board_load_memory(), which also sets *written if the bytes were not there before. */
bool load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                 bool *written, GError **error);

/* discovery.c */

/* One line. */
char *describe_probe(const AttachedProbe *probe);

bool board_discover_adapter(Board *board, GError **error);

/* Where the config declares a lone Arm port, adds the other TAPs that are on the wire. */
void board_discover_neighbours(Board *board);

/* Declares the debug port and the Cortex-M that are on the wire. */
bool board_discover_core(Board *board, GError **error);

/* polling.c */

/* Examines the target, and remembers a failure. */
bool board_examine(BoardTarget *target, GError **error);

/* Examines, between their events, the targets that are not deferred. Failures are logged. */
void board_examine_all(Board *board);

void board_start_polling(Board *board);

/* Polls until the core is in that state. */
bool board_wait_for_state(BoardTarget *target, TargetState state, unsigned milliseconds,
                          GError **error);

/* reset_lines.c */

static inline bool board_wired(const Board *board, unsigned flags)
{
    return (board->state->wiring & flags) == flags;
}

void board_apply_wiring(Board *board);

/* Moves the lines, with the waits that the config asks for. */
bool board_set_reset_lines(Board *board, bool srst, bool trst, GError **error);

/* Each file's commands. */
void adapter_commands_register(Board *board);
void breakpoint_commands_register(Board *board);
void component_commands_register(Board *board);
void core_commands_register(Board *board);
void riscv_commands_register(Board *board);
void dap_commands_register(Board *board);
void flash_commands_register(Board *board);
void image_commands_register(Board *board);
void init_commands_register(Board *board);
void memory_commands_register(Board *board);
void polling_commands_register(Board *board);
void register_commands_register(Board *board);
void reset_commands_register(Board *board);
void reset_line_commands_register(Board *board);
void run_commands_register(Board *board);
void scan_commands_register(Board *board);
void stand_in_commands_register(Board *board);
void tap_commands_register(Board *board);
void target_commands_register(Board *board);
void transport_commands_register(Board *board);
