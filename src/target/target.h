/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A core. These functions take the link's lock, so they may be called during a capture. Registers
 * are not cached: what is read is what the core holds.
 */
#pragma once

#include "arch/arch.h"
#include "port/mem_ap.h"
#include "target/trace.h"

typedef struct Target Target;
typedef struct TargetType TargetType;

typedef enum {
    TARGET_UNKNOWN,
    TARGET_RUNNING,
    TARGET_HALTED,
    TARGET_RESET,
} TargetState;

typedef enum {
    HALT_UNKNOWN, /* found halted */
    HALT_REQUEST,
    HALT_BREAKPOINT,
    HALT_WATCHPOINT,
    HALT_STEP,
    HALT_VECTOR_CATCH,
} HaltReason;

/* How a reset is made when SRST is not used. */
typedef enum {
    SOFT_RESET_SYSTEM,
    SOFT_RESET_CORE,
} SoftReset;

typedef struct {
    const char *name;
    unsigned bits;       /* at most 64 */
    const char *feature; /* in GDB's target description, as is the type */
    const char *type;
    unsigned id; /* the driver's own */
} Register;

typedef struct {
    const char *alias, *name;
} RegisterAlias;

typedef enum {
    BREAK_SOFTWARE,
    BREAK_HARDWARE,
    WATCH_WRITE,
    WATCH_READ,
    WATCH_ACCESS,
} BreakKind;

typedef enum {
    BREAK_BY_DEBUGGER = 1 << 0, /* a command or GDB */
    BREAK_BY_CAPTURE = 1 << 1,
} BreakOwner;

/* A breakpoint or a watchpoint. It stays until all its owners have removed it. */
typedef struct {
    BreakKind kind;
    unsigned owners; /* BreakOwner */
    uint64_t address;
    unsigned length;
    unsigned slot;       /* the comparator in use */
    uint8_t original[4]; /* the code under a software breakpoint */
    bool lifted;         /* for a step that failed, so the core may be without it */
} Breakpoint;

typedef enum {
    TARGET_EVENT_HALTED,
    TARGET_EVENT_RESUMED,
} TargetEvent;

typedef void (*TargetListener)(Target *target, TargetEvent event, void *context);

/*
 * Returns true after it has dealt with the halt and called target_resume(): listeners hear nothing.
 * If the user wanted a halt or a step anyway, that resume leaves the core halted, and they do hear.
 */
typedef bool (*HaltHandler)(Target *target, void *context);

/* Who may halt and resume the core. doc/architecture.md draws how that passes on. */
typedef enum {
    OWNER_NONE,     /* the main loop polls it */
    OWNER_DEBUGGER, /* the user is halting, stepping or resetting it, or has halted it */
    OWNER_CAPTURE,  /* it runs under a capture, whose own halts nobody else hears of */
} Owner;

/* A capture's wish to own the core whenever it runs. An implementation has it as its first member.
 */
typedef struct Claim Claim;
struct Claim {
    /* Under the lock: the debugger has taken or altered the core, or it has started to run. */
    void (*on_change)(Claim *claim, bool resumed);
    /* Under the lock: the debugger wants the halted core to run. NULL once the capture has ended.
     */
    void (*request_resume)(Claim *claim, bool after_handler);
    /* Follows that without the lock. Unless the capture has *taken it on, the debugger resumes. */
    bool (*await_resume)(Claim *claim, bool *taken, GError **error);
};

struct Target {
    const TargetType *type;
    char *name;

    /* Settings, made before target_examine(). The pointers are borrowed. */
    Dap *dap;
    JtagTap *tap;
    bool has_ap;
    uint64_t ap;
    bool has_debug_base;
    uint64_t debug_base;
    unsigned core_id;
    Endian endian;
    bool endian_given; /* else a driver may know better */
    SoftReset soft_reset;
    GPtrArray *group; /* Target: those that halt and resume together, itself included; or NULL */
    /* Whether a write there could reach flash; for any thread. */
    bool (*may_be_flash)(const void *context, uint64_t address, uint64_t size);
    const void *flash_context;
    TracePort trace_port; /* made before each capture that uses it */

    /* Set by target_examine(). */
    _Atomic bool examined;
    const char *_Atomic examine_error; /* why it is not, if that was tried; interned */
    LinkLock *lock;
    const Arch *arch;                      /* NULL if unknown */
    const char *gdb_architecture;          /* where GDB has another name for it */
    unsigned address_size;                 /* bytes */
    GArray *registers;                     /* Register, in GDB's order */
    const RegisterAlias *register_aliases; /* NULL, or a list that ends with a null entry */

    /* As last seen, by either thread. */
    _Atomic TargetState state;
    _Atomic HaltReason halt_reason;
    _Atomic unsigned resets; /* grows at every reset that is seen */
    uint64_t watch_address;  /* of the watchpoint behind HALT_WATCHPOINT */
    bool late_hit;           /* the core halted after the instruction that hit `late_address` */
    uint64_t late_address;
    GPtrArray *breakpoints; /* Breakpoint */

    bool lost;            /* it cannot come back before it is examined again */
    bool examine_skipped; /* since that would take a halt, and those are forbidden */

    /* These change only under the lock. */
    _Atomic Owner owner;
    Claim *claim; /* or NULL */

    /* The main thread writes these, and a capture reads them. */
    _Atomic HaltHandler halt_handler;
    _Atomic bool in_halt_handler;

    /* The main thread's own. */
    TargetState announced; /* to the listeners */
    GArray *listeners;
    void *halt_handler_context;
};

/* NULL if the core has no driver. */
const TargetType *target_type_find(const char *name);

Target *target_new(const TargetType *type, const char *name);
void target_free(Target *target);

/* Leaves its present group, if any. Not during a capture. */
void target_join_group(Target *target, GPtrArray *group);

/* Identifies the core, without halting it or changing its debug registers. May be repeated. */
bool target_examine(Target *target, GError **error);

/* Tells what an ELF file for the core is built for. Few drivers cannot find that out themselves. */
void target_learn_from_program(Target *target, const Arch *arch, unsigned address_size,
                               Endian endian);

/* Removes the breakpoints and restores the debug registers. A halted core stays halted. */
void target_detach(Target *target);

/* Reads the state from the core. Any thread. */
bool target_refresh(Target *target, GError **error);

/* For a capture, with the lock held. The listeners hear nothing of its steps and resumes. */

void target_claim(Target *target, Claim *claim);
void target_release(Target *target);

/* Gives up a core that something else has stopped. The main loop then tells the listeners. */
void target_hand_over(Target *target);

bool target_step_off_breakpoint(Target *target, GError **error);
bool target_resume_quietly(Target *target, GError **error);

/* For the debugger: main thread only, without the lock. Listeners may run scripts in these. */

/* Tells the listeners if the state has changed since they last heard. Polling refreshes it first.
 */
void target_announce(Target *target);
bool target_poll(Target *target, GError **error);

void target_add_listener(Target *target, TargetListener listener, void *context);
void target_remove_listener(Target *target, TargetListener listener, void *context);

/* Only asks, its group too: target_poll() tells when it has happened. */
bool target_halt(Target *target, GError **error);

/* Halts it without its group, and waits a second at most. The listeners hear at the next poll. */
bool target_halt_quietly(Target *target, GError **error);

/*
 * Both step over a breakpoint at the PC. A resume takes its group along. A step ends halted, and
 * the listeners hear of both edges.
 */
bool target_resume(Target *target, GError **error);
bool target_step(Target *target, GError **error);

/* Makes breakpoint instructions in the firmware halt the core, as semihosting needs. */
bool target_catch_breakpoints(Target *target, GError **error);
void target_stop_catching(Target *target);

/*
 * A reset is: prepare; SRST, target_soft_reset() or a script's own means; finish. Finishing waits
 * for the core to come out of reset: halted at its first instruction if so prepared, else running.
 */
bool target_prepare_reset(Target *target, bool halt, GError **error);
bool target_soft_reset(Target *target, GError **error);
bool target_finish_reset(Target *target, GError **error);

/* The rest is for any thread. Registers need a halted core. */
const Register *target_find_register(const Target *target, const char *name);
bool target_read_register(Target *target, const Register *reg, uint64_t *value, GError **error);
bool target_write_register(Target *target, const Register *reg, uint64_t value, GError **error);
bool target_read_pc(Target *target, uint64_t *pc, GError **error);

/* The PC, unless that has passed the breakpoint that halted the core: then the breakpoint's
 * address. */
bool target_read_halt_address(Target *target, uint64_t *address, GError **error);

/* Accesses of `width` bytes, narrower where alignment demands. Bytes in memory order. */
bool target_read_memory(Target *target, uint64_t address, unsigned width, void *bytes, size_t size,
                        GError **error);
bool target_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                         size_t size, GError **error);

/* Fails if the core might translate an address. */
bool target_check_physical(Target *target, GError **error);

/* Whether an access there may have side effects, for all that the architecture says. */
bool target_may_be_device(const Target *target, uint64_t address);

/* Puts back the code under software breakpoints, in `bytes` that were read at `address`. */
void target_hide_breakpoints(const Target *target, uint64_t address, uint8_t *bytes, size_t size);

/*
 * A software breakpoint fails in flash, and where memory does not take the write. Where the other
 * owner has one, it is shared. The debugger's are set in, and removed from, the whole group.
 */
bool target_add_breakpoint(Target *target, BreakOwner owner, BreakKind kind, uint64_t address,
                           unsigned length, GError **error);
/* Does nothing if that owner has none there. */
bool target_remove_breakpoint(Target *target, BreakOwner owner, bool watchpoint, uint64_t address,
                              GError **error);

/*
 * The watchpoint, or else the breakpoint, at `address`; or NULL. To look into it, hold the lock or
 * be one of its owners.
 */
Breakpoint *target_find_breakpoint(const Target *target, bool watchpoint, uint64_t address);

/* BreakOwner bits; 0 if there is none at `address`. */
unsigned target_breakpoint_owners(const Target *target, bool watchpoint, uint64_t address);

/* Copies of those (Breakpoint) that `owner` has. */
GArray *target_list_breakpoints(const Target *target, BreakOwner owner);

/* Whether a software breakpoint has replaced any of these bytes. */
bool target_has_patched_code(const Target *target, uint64_t address, size_t size);

static inline bool break_kind_watches(BreakKind kind)
{
    return kind >= WATCH_WRITE;
}

/* Lower-case words, as OpenOCD prints them. */
const char *target_state_name(TargetState state);
const char *halt_reason_name(HaltReason reason);

/* What a halted core is doing, in one or two lines for the log. */
char *target_describe_halt(Target *target, GError **error);
