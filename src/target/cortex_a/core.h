/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of the driver share. A halted core of this family runs the instructions that the
 * debugger hands it, and values pass through its debug communications channel. So any read
 * clobbers its first two registers, which must be restored before it restarts.
 */
#pragma once

#include "target/cortex_a/debug_registers.h"
#include "target/cortex_a/driver.h"
#include "target/type.h"

typedef struct CortexA CortexA;

/* A Register's id: the number of a general register, or one of these. */
enum {
    REGISTER_ADDRESS = 0, /* the two scratch registers */
    REGISTER_DATA = 1,
    REGISTER_SP = 31, /* in AArch64 */
    REGISTER_PC,
    REGISTER_CPSR,
    REGISTER_FIRST_FAULT, /* those that a failed access overwrites */
    REGISTER_COUNT = REGISTER_FIRST_FAULT + 4,

    /* These are only read. */
    REGISTER_SCTLR = REGISTER_COUNT,
    REGISTER_SPSR, /* on ARMv7 */
};

#define REGISTER_BIT(id) (UINT64_C(1) << (id))
#define CPSR_MODE 0x1Fu

/* The instructions that copy a special register to, and from, the first general one. */
typedef struct {
    uint32_t read, write;
} Accessors;

typedef struct {
    uint32_t transmit, receive; /* a whole register, whose number goes in at `register_shift` */
    unsigned register_shift;
    uint32_t transmit_data;             /* 32 bits of REGISTER_DATA */
    uint32_t load[3], store[3];         /* of 1, 2 and 4 bytes; the address moves on */
    uint32_t stream_load, stream_store; /* where the debugger has to name them */
    uint32_t clean_line, invalidate_code, wait_for_memory, synchronize;
    uint32_t return_from_fault; /* where a failed access takes an exception */
} Opcodes;

/* Why a debug register has been saved and changed. */
typedef enum {
    SAVED_FOR_ACCESS,    /* software locks are open */
    SAVED_FOR_POWER,     /* the core is asked to stay on */
    SAVED_FOR_TRIGGERS,  /* the CTI can halt and restart it */
    SAVED_FOR_DEBUGGING, /* breakpoints halt it */
    SAVED_FOR_SVC,       /* so do supervisor calls */
    SAVED_FOR_STEP,
    SAVED_FOR_RESET,
} SavedFor;

typedef enum {
    SAMPLE_V7_PLAIN,
    SAMPLE_V7_OFFSET,
    SAMPLE_V7_BRANCH_TARGET,
    SAMPLE_V8,
} SampleFormat;

typedef struct {
    uint64_t address, high_address;
    SampleFormat format;
} SampleRegister;

typedef struct {
    const Arch *arch;
    unsigned word_size, general_count;
    uint64_t frame_registers; /* the REGISTER_BITs that an unwinder is likely to want */
    Opcodes opcodes;

    /* In DSCR. */
    uint32_t control_bits, stream_mode, interrupts_masked;
    uint32_t state_bits, halted_on_request; /* what guards check, and its value */
    uint32_t itr_enable;                    /* 0 where there is no such bit */
    uint32_t error_bits, overrun_bits;      /* an overrun sets an error bit too */

    /* From the debug base. */
    unsigned breakpoint_registers, watchpoint_registers, comparator_stride, control_offset;
    uint32_t comparator_levels; /* the control bits that make one match at every level */

    /* Sets the counts of comparators, and finds the core's other components. */
    bool (*identify)(CortexA *core, GError **error);
    void (*list_registers)(CortexA *core);
    Accessors (*accessors)(const CortexA *core, unsigned id); /* zeros if there is none */
    bool (*find_sample_register)(CortexA *core, SampleRegister *reg, GError **error);

    bool (*is_halted)(uint32_t status);
    HaltReason (*halt_reason)(uint32_t status);
    bool (*met_breakpoint_instruction)(uint32_t status);
    bool (*is_privileged)(const CortexA *core);
    bool (*locate_watch)(CortexA *core, uint64_t *address, GError **error); /* may be NULL */

    bool (*prepare_to_halt)(CortexA *core, GError **error); /* may be NULL */
    void (*add_halt_request)(CortexA *core, Batch *batch);
    void (*add_withdrawal)(CortexA *core, Batch *batch); /* NULL if a request cannot be withdrawn */
    void (*add_open_itr)(CortexA *core, Batch *batch);   /* ahead of the first instruction */
    void (*add_close_itr)(CortexA *core, Batch *batch);  /* undoes that; may be NULL */
    bool (*takes_instructions)(uint32_t status);         /* of the set that `opcodes` has */
    void (*add_restart)(CortexA *core, Batch *batch);    /* the request, once the ITR is closed */
    bool (*restart)(CortexA *core, GError **error);      /* closes it, asks, and waits */

    /* These save the registers that they change, as SAVED_FOR_STEP and SAVED_FOR_RESET. */
    bool (*arm_step)(CortexA *core, GError **error);
    bool (*arm_reset_catch)(CortexA *core, GError **error);
    /* Likewise as SAVED_FOR_SVC. NULL where semihosting uses a breakpoint instruction. */
    bool (*arm_svc_catch)(CortexA *core, GError **error);
} Architecture;

extern const Architecture armv7_architecture, armv8_architecture;

/* The saved context of one halt. */
typedef struct {
    bool opened;        /* the ITR is enabled, and the firmware's words in the channel are saved */
    bool open_deferred; /* except that the first script has yet to enable the ITR */
    HaltReason cause;
    bool dcc_unknown;         /* the channel must be resynchronised before it is used */
    bool took_exception;      /* and has not yet returned from it */
    bool restored;            /* all registers are restored, and only the restart is missing */
    bool restarting;          /* that was sent, but may not have arrived */
    bool guarded_resume_sent; /* and it is not known how much of it has run */
    bool rewound;             /* to a supervisor call, as if that had been a breakpoint */
    bool moved;               /* the PC is no longer where the core halted */
    uint64_t values[REGISTER_COUNT];
    uint64_t valid, dirty; /* REGISTER_BITs. The dirty ones must be written back */

    /* What the firmware had left in the channel. */
    bool has_rx, has_tx;
    uint32_t rx, tx;
} Stop;

struct CortexA {
    Target target;
    CortexASettings settings;
    const Architecture *architecture;
    MemAp *ap;
    uint64_t base, cti_base, pmu_base;
    uint32_t midr;
    unsigned breakpoint_count, watchpoint_count;
    GArray *saved_registers;

    uint32_t power;  /* PRSR as last read, with its "was" bits kept until they are dealt with */
    uint32_t status; /* DSCR as last read or written */
    Stop stop;
    const Batch *restart_batch; /* in flight, with a resume at its start */
    SampleRegister sample_register;

    bool debugging;   /* the user has halted the core or set a breakpoint */
    bool requested;   /* a halt of our own is asked for or has happened, and is ours to end */
    bool in_own_halt; /* that halt is in use */
    bool capturing;   /* every halt must be one that the capture counts */
    bool has_guards;  /* the probe can take a sample as guarded.c does */
    bool catching_reset, catching_traps;
    bool warned_of_power, warned_of_halts;
};

static inline CortexA *cortex_a(Target *target)
{
    return (CortexA *)target;
}

static inline bool cortex_a_is_wide(const CortexA *core)
{
    return core->architecture->word_size == 8;
}

static inline bool cortex_a_is_in_thumb(const CortexA *core)
{
    return !cortex_a_is_wide(core) && core->stop.values[REGISTER_CPSR] & CPSR_THUMB;
}

/* Only an R-class core can have big-endian instructions. */
static inline Endian cortex_a_code_endian(const CortexA *core)
{
    return core->target.type == &cortex_r4_type ? core->target.endian : ENDIAN_LITTLE;
}

/* power.c */

static inline bool cortex_a_is_on(const CortexA *core)
{
    return (core->power & (PRSR_POWERED | PRSR_DOUBLE_LOCKED)) == PRSR_POWERED;
}

/* Whether `status` means anything. */
static inline bool cortex_a_is_up(const CortexA *core)
{
    return cortex_a_is_on(core) && !(core->power & PRSR_IN_RESET);
}

static inline bool cortex_a_is_halted(const CortexA *core)
{
    return cortex_a_is_up(core) && core->architecture->is_halted(core->status);
}

void cortex_a_note_power(CortexA *core, uint32_t power);
bool cortex_a_read_power(CortexA *core, GError **error);

/* Reads `power`, and then `status` if that is safe. Sets up again a core that has been off. */
bool cortex_a_poll(CortexA *core, GError **error);

/* Fails, and says why, unless the core was up when last seen. */
bool cortex_a_check_up(const CortexA *core, GError **error);

/* Calls `poll` until `is_done`. `action` completes the ERROR_TIMEOUT "the core does not". */
typedef bool CortexAPoll(CortexA *core, GError **error);
bool cortex_a_await(CortexA *core, CortexAPoll *poll, bool (*is_done)(const CortexA *core),
                    const char *action, GError **error);
bool cortex_a_read_status(CortexA *core, GError **error);

/* saved_registers.c */

/* Saves the bits in `mask` and sets them. Makes no access if they are set that way already. */
bool cortex_a_save_and_set(CortexA *core, SavedFor kind, uint64_t address, uint32_t mask,
                           uint32_t value, GError **error);
bool cortex_a_restore_saved(CortexA *core, SavedFor kind, GError **error);
bool cortex_a_reapply_settings(CortexA *core, GError **error);
bool cortex_a_unlock(CortexA *core, uint64_t component, GError **error);
bool cortex_a_hold_power(CortexA *core, GError **error);
bool cortex_a_holds_power(CortexA *core);

/* rom_table.c */

enum {
    DEVICE_CTI = 0x14,
    DEVICE_CORE_DEBUG = 0x15,
    DEVICE_CORE_PMU = 0x16,
};

/* The base addresses (uint64_t) of the components of a type, in the order of the tables. */
GArray *cortex_a_find_components(CortexA *core, unsigned device_type, GError **error);

/* registers.c */

void cortex_a_add_register(CortexA *core, const char *name, const char *feature, const char *type,
                           unsigned id);

/* Saves what the driver is about to change, and reads the PC and the CPSR. */
bool cortex_a_save_context(CortexA *core, GError **error);

/* Also reads those that a failed access would overwrite, and whatever else is likely to be used. */
bool cortex_a_save_full_context(CortexA *core, GError **error);

/* By id. Only the first takes those past REGISTER_COUNT. */
bool cortex_a_get(CortexA *core, unsigned id, uint64_t *value, GError **error);
bool cortex_a_set(CortexA *core, unsigned id, uint64_t value, GError **error);

/* Writes the dirty registers back. */
bool cortex_a_restore_context(CortexA *core, bool to_restart, GError **error);

/* Leaves a halted core as it was when it halted, but for what the user has written. */
bool cortex_a_leave_halted(CortexA *core, GError **error);

bool cortex_a_read_register(Target *target, const Register *reg, uint64_t *value, GError **error);
bool cortex_a_write_register(Target *target, const Register *reg, uint64_t value, GError **error);

/* memory.c */
bool cortex_a_read_memory(Target *target, uint64_t address, unsigned width, void *bytes,
                          size_t size, GError **error);
bool cortex_a_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                           size_t size, GError **error);

bool cortex_a_check_physical(Target *target, GError **error);

/* Of the halted core, whatever Target.state says. */
bool cortex_a_read_code(CortexA *core, uint64_t address, unsigned size, uint32_t *opcode,
                        GError **error);

/* run.c */
bool cortex_a_run(CortexA *core, void (*add)(CortexA *, Batch *), GError **error);
bool cortex_a_refresh(Target *target, GError **error);
bool cortex_a_start_debugging(Target *target, GError **error);
bool cortex_a_halt(Target *target, GError **error);
bool cortex_a_resume(Target *target, GError **error);
bool cortex_a_step(Target *target, GError **error);

bool cortex_a_add_resume(Target *target, Batch *batch, GError **error);

/* Follows a batch that may have begun with that resume. */
void cortex_a_note_batch(CortexA *core, const Batch *batch, bool complete);

/*
 * A halt of the driver's own, at the end of `batch`. It is HALT_FOREIGN if anything else stopped
 * the core. With `guarded`, a guarded save follows the request. Ending also follows a failure: it
 * withdraws the request, and restores what was changed.
 */
bool cortex_a_prepare_to_halt(CortexA *core, GError **error);
bool cortex_a_begin_own_halt(CortexA *core, Batch *batch, bool guarded, HaltResult *result,
                             GError **error);
bool cortex_a_end_own_halt(CortexA *core, GError **error);

void cortex_a_begin_capture(CortexA *core);
bool cortex_a_end_capture(Target *target, GError **error);

/* Restores the power request and the CTI, unless the user or a capture needs them. */
bool cortex_a_release(CortexA *core, GError **error);

bool cortex_a_withdraw_request(CortexA *core, GError **error);

/* guarded.c */

bool cortex_a_probe_checks_guards(CortexA *core);

/* Whether this DSCR would pass the first guard: halted on request, with the channel empty. */
bool cortex_a_is_clean_halt(const CortexA *core, uint32_t status);

/* Saves r0 behind a halt request. If that fails, the usual scripts take over. */
Batch *cortex_a_submit_guarded_save(CortexA *core);
void cortex_a_collect_guarded_save(CortexA *core, Batch *batch, bool was_clean);

/* Reads the PC and ends the halt. After a failure, the next poll calls the third. */
bool cortex_a_may_resume_guarded(const CortexA *core);
bool cortex_a_resume_guarded(CortexA *core, uint64_t *pc, GError **error);
bool cortex_a_recover_guarded_resume(CortexA *core, GError **error);

/* traps.c */
bool cortex_a_catch_traps(Target *target, GError **error);
void cortex_a_stop_catching_traps(Target *target);

/* For a halt by vector catch. Sets *foreign for a supervisor call that is the firmware's own. */
bool cortex_a_examine_svc(CortexA *core, bool *foreign, GError **error);

/* Whether the next instruction is a semihosting request that no step would stop at. */
bool cortex_a_is_before_svc_request(CortexA *core, bool *is_before, GError **error);

/* Moves the PC past the instruction that halted the core, if it would do so again and again. */
bool cortex_a_skip_trap(CortexA *core, bool *skipped, GError **error);

/* reset.c */
bool cortex_a_prepare_reset(Target *target, bool halt, GError **error);
bool cortex_a_soft_reset(Target *target, GError **error);
bool cortex_a_finish_reset(Target *target, GError **error);

/* breakpoints.c */
bool cortex_a_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error);
bool cortex_a_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error);

/* Programs the comparators of the target's list again, with or without the watchpoints. */
bool cortex_a_program_comparators(CortexA *core, bool watching, GError **error);
bool cortex_a_find_watch_address(CortexA *core, GError **error);
uint32_t cortex_a_breakpoint_control(const CortexA *core, uint64_t address, unsigned length);

/* sampling.c, pcsr.c */
extern const BatchOps cortex_a_batches;
extern const HaltOps cortex_a_halting;
extern const PcRegisterOps cortex_a_pc_register;
const char *cortex_a_pc_register_flaw(Target *target);
