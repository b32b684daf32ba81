/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A core. These functions take the link's lock, so they may be called during a capture. Registers
 * are not cached: what is read is what the core holds.
 */
#pragma once

#include "arch/arch.h"
#include "base/wakeup.h"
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

typedef enum {
    BREAK_SOFTWARE,
    BREAK_HARDWARE,
    WATCH_WRITE,
    WATCH_READ,
    WATCH_ACCESS,
} BreakKind;

/* A breakpoint or a watchpoint. */
typedef struct {
    BreakKind kind;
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
typedef bool (*HaltFilter)(Target *target, void *context);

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
    /* Whether a write there could reach flash; called with `owner`, from any thread. */
    bool (*may_be_flash)(const void *owner, uint64_t address, uint64_t size);
    const void *owner;
    TracePort trace_port; /* made before each capture that uses it */

    /* Set by target_examine(). */
    _Atomic bool examined;
    const char *_Atomic absence; /* why it is not, if that was tried; interned */
    LinkLock *lock;
    const Arch *arch;             /* NULL if unknown */
    const char *architecture;     /* arch->name, until its last user has changed */
    const char *gdb_architecture; /* where GDB has another name for it */
    unsigned address_size;        /* bytes */
    GArray *registers;            /* Register, in GDB's order */

    /* As last seen, by either thread. */
    _Atomic TargetState state;
    _Atomic HaltReason halt_reason;
    _Atomic unsigned resets; /* grows at every reset that is seen */
    uint64_t watch_address;  /* of the watchpoint behind HALT_WATCHPOINT */
    GPtrArray *breakpoints;  /* Breakpoint */

    /* For a capture. All but `watched` are under the lock. */
    _Atomic bool watched; /* it has its eye on the core, so polling would only disturb it */
    bool held;            /* the user is halting, stepping or resetting the core: hands off */
    unsigned changes;     /* grows whenever the user may have altered the core */
    unsigned resumes;     /* tells one halt from the next */
    bool gone;            /* it cannot come back before it is examined again */
    bool spared; /* it is not examined, since that would take a halt and those are forbidden */
    Wakeup *on_resume;

    /* The main thread's own. */
    TargetState announced;
    GArray *listeners;
    HaltFilter halt_filter;
    void *halt_filter_context;
    bool filtering;
};

/* NULL if the core has no driver. */
const TargetType *target_type_find(const char *name);

Target *target_new(const TargetType *type, const char *name);
void target_free(Target *target);

/* Identifies the core, without halting it or changing its debug registers. May be repeated. */
bool target_examine(Target *target, GError **error);

/* Tells what an ELF file for the core is built for. Few drivers cannot find that out themselves. */
void target_learn_from_program(Target *target, const Arch *arch, unsigned address_size,
                               Endian endian);

/* Removes the breakpoints and restores the debug registers. A halted core stays halted. */
void target_detach(Target *target);

/* Reads the state from the core. Any thread. */
bool target_refresh(Target *target, GError **error);

/* Refreshes, and tells the listeners of a change. Main thread only, like all from here on. */
bool target_poll(Target *target, GError **error);

void target_add_listener(Target *target, TargetListener listener, void *context);
void target_remove_listener(Target *target, TargetListener listener, void *context);

/* Only asks: target_poll() tells when it has happened. */
bool target_halt(Target *target, GError **error);

/* Asks, and polls until it has happened, for a second at most. */
bool target_halt_and_wait(Target *target, GError **error);

/* Both step over a breakpoint at the PC. A step ends halted; the listeners hear of both edges. */
bool target_resume(Target *target, GError **error);
bool target_step(Target *target, GError **error);

/* For a capture, on its own thread: the listeners hear of neither these nor the halt before. */
bool target_step_off_breakpoint(Target *target, GError **error);
bool target_resume_quietly(Target *target, GError **error);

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

/* Registers need a halted core. These four may be used from any thread. */
const Register *target_find_register(const Target *target, const char *name);
bool target_read_register(Target *target, const Register *reg, uint64_t *value, GError **error);
bool target_write_register(Target *target, const Register *reg, uint64_t value, GError **error);
bool target_read_pc(Target *target, uint64_t *pc, GError **error);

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

/* A software breakpoint fails in flash, and where memory does not take the write. */
bool target_add_breakpoint(Target *target, BreakKind kind, uint64_t address, unsigned length,
                           GError **error);
bool target_remove_breakpoint(Target *target, Breakpoint *breakpoint, GError **error);

/* The watchpoint, or else the breakpoint, at `address`; or NULL. */
Breakpoint *target_find_breakpoint(const Target *target, bool watchpoint, uint64_t address);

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
