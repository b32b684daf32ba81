/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the Cortex-M driver share. All of it needs the lock. */
#pragma once

#include "target/cortex_m/debug_registers.h"
#include "target/type.h"

typedef struct {
    Target target;
    MemAp *ap;

    /* What it is. */
    bool baseline; /* ARMv6-M, or ARMv8-M without the Main Extension */
    bool armv8, has_cache, has_fpu, has_cycle_counter;
    bool has_erratum_702596, has_erratum_3092511;
    unsigned breakpoint_count, watchpoint_count, fpb_revision;

    /* What was found, to be restored, and who needs it otherwise meanwhile. */
    bool found_debug_enabled, debugging;
    bool found_fpb_enabled;
    bool found_trace_enabled;
    uint32_t found_dwt_control;
    unsigned trace_users;
    bool user_holds_trace;
    bool trace_enabled; /* as last seen; without it the DWT must not be read */
    bool found_reset_catch;
    bool catches_changed;
    unsigned found_catches;
    unsigned stale_catches; /* found set, but without effect since debug was off */
    bool dcrdr_saved;       /* firmware may use DCRDR as a message channel */
    uint32_t dcrdr;

    /* The last halt, or the next. */
    bool at_bkpt;
    uint32_t halt_pc;
    /* The PC, R0 and R1 at a BKPT, which spare a semihosting request most of its round trips. */
    bool has_snapshot;
    uint32_t snapshot[3];
    uint32_t step_mask; /* PRIMASK or FAULTMASK, if it is set only for a step */
    bool resetting, halt_after_reset, reset_caught;

    bool reset_seen, lockup_seen;
    bool fast_registers; /* the last one was transferred without a wait */

    bool sampling_by_halts;
    bool traps_armed; /* a watchpoint or a vector catch, when that was last checked */
    Nanoseconds transfer_time;
} CortexM;

static inline CortexM *cortex_m(Target *target)
{
    return (CortexM *)target;
}

/* Whether DHCSR says so. S_HALT alone may linger just after a resume. */
static inline bool cortex_m_is_halted(uint32_t status)
{
    return (status & S_HALT) && (status & C_HALT);
}

/* run.c */

/* Every value read from DHCSR must pass through here, since reading clears some of it. */
void cortex_m_note_status(CortexM *core, uint32_t status);
bool cortex_m_read_status(CortexM *core, uint32_t *status, GError **error);

/* Polls DHCSR until it has all of `bits`. `what` completes "the core does not ...". */
bool cortex_m_await(CortexM *core, uint32_t bits, const char *what, GError **error);

/* Sets C_DEBUGEN, which makes BKPT halt the core, and touches nothing else. */
bool cortex_m_enable_debug(CortexM *core, GError **error);

/* Clears it, unless it was found set, the user needs it, or the core is halted. */
bool cortex_m_release_debug(CortexM *core, GError **error);

bool cortex_m_refresh(Target *target, GError **error);
bool cortex_m_halt(Target *target, GError **error);
bool cortex_m_resume(Target *target, GError **error);
bool cortex_m_add_resume(Target *target, Batch *batch, GError **error);
bool cortex_m_step(Target *target, GError **error);
bool cortex_m_catch_breakpoints(Target *target, GError **error);

/* errata.c */

/* 3092511: a breakpoint that coincides with an exception halts the core in the handler. */
bool cortex_m_is_false_breakpoint(CortexM *core, bool *is_false, GError **error);

/* 702596: C_MASKINTS does not hold back an interrupt that is already pending. */
bool cortex_m_mask_for_step(CortexM *core, GError **error);
bool cortex_m_unmask_after_step(CortexM *core, GError **error);

/* memory.c */

bool cortex_m_is_memory(uint64_t address);
bool cortex_m_read_memory(Target *target, uint64_t address, unsigned width, void *bytes,
                          size_t size, GError **error);
bool cortex_m_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                           size_t size, GError **error);

/* trustzone.c */

/* Fails with ERROR_UNSUPPORTED where samples by halting would miss Secure code. */
bool cortex_m_check_halting(CortexM *core, GError **error);

/* vector_catch.c */

bool cortex_m_examine_vector_catches(CortexM *core, GError **error);

/* They are off while ocdprof has debug enabled, which would bring them to life. */
bool cortex_m_switch_stale_catches(CortexM *core, bool on, GError **error);

/* reset.c */

bool cortex_m_prepare_reset(Target *target, bool halt, GError **error);
bool cortex_m_soft_reset(Target *target, GError **error);
bool cortex_m_finish_reset(Target *target, GError **error);

/* registers.c */

void cortex_m_list_registers(CortexM *core);
bool cortex_m_read_selected(CortexM *core, unsigned selector, uint32_t *value, GError **error);
bool cortex_m_write_selected(CortexM *core, unsigned selector, uint32_t value, GError **error);
bool cortex_m_take_snapshot(CortexM *core, GError **error); /* also sets halt_pc */
bool cortex_m_save_dcrdr(CortexM *core, GError **error);
bool cortex_m_restore_dcrdr(CortexM *core, GError **error);
bool cortex_m_read_register(Target *target, const Register *reg, uint64_t *value, GError **error);
bool cortex_m_write_register(Target *target, const Register *reg, uint64_t value, GError **error);
char *cortex_m_describe_halt(Target *target, GError **error);

/* dwt.c */

bool cortex_m_change_demcr(CortexM *core, uint32_t bits, bool set, GError **error);

/* The DWT works between a hold and its release. A release counts even if it fails. */
bool cortex_m_hold_trace(CortexM *core, GError **error);
bool cortex_m_release_trace(CortexM *core, GError **error);

/* Turns it on again, after firmware or a power cycle has turned it off. */
bool cortex_m_enable_trace(CortexM *core, GError **error);

bool cortex_m_examine_dwt(CortexM *core, GError **error);
bool cortex_m_set_watchpoint(CortexM *core, Breakpoint *watchpoint, GError **error);
bool cortex_m_clear_watchpoint(CortexM *core, const Breakpoint *watchpoint, GError **error);
bool cortex_m_find_hit_watchpoint(CortexM *core, GError **error);

/* Whether a watchpoint or a vector catch, anyone's, could halt the core. */
bool cortex_m_traps_armed(CortexM *core, bool *armed, GError **error);

/* breakpoints.c */

bool cortex_m_examine_fpb(CortexM *core, GError **error);
bool cortex_m_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error);
bool cortex_m_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error);

/* batches.c, pcsr.c, halting.c, swo.c */

extern const BatchOps cortex_m_batches;
extern const PcRegisterOps cortex_m_pc_register;
extern const HaltOps cortex_m_halting;
extern const StreamOps cortex_m_swo;
