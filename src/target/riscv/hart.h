/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The RISC-V driver's object, and what its files share. All of it runs under the target's lock. */
#pragma once

#include "target/riscv/debug_registers.h"
#include "target/riscv/driver.h"
#include "target/type.h"

/* Indices into Hart.values: the integer registers, and the PC after them. */
enum {
    X_RA = 1,
    X_SP = 2,
    X_S0 = 8,
    X_S1 = 9,
    SLOT_PC = 32,
    SLOT_COUNT,
};

#define SLOT_BIT(slot) (UINT64_C(1) << (slot))

typedef struct {
    Target target;
    const RiscvSettings *settings;
    MemoryOrder memory_order;
    GArray *exposed; /* Register; NULL if there are none */
    Dmi *dmi;

    /* What it has. */
    unsigned version;
    unsigned xlen, flen;   /* bits; xlen is 0 until the hart has been seen halted */
    unsigned program_room; /* instructions, without the closing ebreak */
    unsigned program_words;
    bool abstract_csrs;
    uint32_t sbcs; /* 0 without System Bus Access */

    unsigned command_cycles, bus_cycles; /* of waiting, as found to be necessary */
    bool halts_at_once;                  /* the last halt needed no polling */
    bool halt_timed_out;                 /* the last request went unanswered */
    double dense_cycle_time;             /* nanoseconds, in a batch without delays */
    bool overran; /* a batch may have ended a halt that will not come back by itself */

    /*
     * The firmware's values of the registers in `valid`. Those in `dirty` have been clobbered, and
     * the hart must not run before they are restored.
     */
    uint64_t values[SLOT_COUNT], valid, dirty;

    bool halt_requested; /* by the user, and not yet seen */
    bool in_own_halt;    /* the hart is halted, though Target.state does not say so */
    bool must_resume;    /* a halt request of the driver's own may have taken effect */
    bool runs_after_reset, unavailable;
    bool code_changed;
    bool always_catches_ebreaks; /* also without breakpoints, and after a reset */
    bool ebreaks_changed;
    unsigned found_ebreaks;

    bool triggers_early;   /* a breakpoint was seen to halt it before the instruction */
    bool removed_late_hit; /* `removed_breakpoint` fired late, and was cleared before that was seen
                            */
    Breakpoint removed_breakpoint;
    bool warned_of_cache;
} Hart;

static inline Hart *hart_of(Target *target)
{
    return (Hart *)target;
}

static inline bool hart_is_halted(const Hart *hart)
{
    return hart->in_own_halt || hart->target.state == TARGET_HALTED;
}

/* module.c: selecting the hart, and its status. */

void hart_add_control(const Hart *hart, Batch *batch, uint32_t requests);
bool hart_write_control(Hart *hart, uint32_t requests, GError **error);
bool hart_read_status(Hart *hart, uint32_t *status, GError **error);
bool hart_check_status(const Hart *hart, uint32_t status, GError **error);

/* Polls until dmstatus has one of `bits`. `action` completes "the hart does not". */
bool hart_await(Hart *hart, uint32_t bits, Nanoseconds timeout, const char *action,
                uint32_t *status, GError **error);
bool hart_examine_module(Hart *hart, GError **error);

/* commands.c: abstract commands, for a halted hart. `flags` is 0 or COMMAND_POSTEXEC. */

Batch *commands_begin(const Hart *hart);
void commands_add(const Hart *hart, Batch *batch, uint32_t command);
void commands_add_program(const Hart *hart, Batch *batch, const uint32_t *code, unsigned count);
void commands_add_run(const Hart *hart, Batch *batch); /* of that program */
void commands_add_argument(Batch *batch, unsigned index, unsigned bits, uint64_t value);
void commands_add_write(const Hart *hart, Batch *batch, unsigned regno, unsigned bits,
                        uint64_t value, uint32_t flags);

/* Returns where commands_value() finds the result. */
size_t commands_add_read(const Hart *hart, Batch *batch, unsigned regno, unsigned bits,
                         uint32_t flags);
uint64_t commands_value(const Batch *batch, size_t index, unsigned bits);

/*
 * Runs the batch, and again more slowly if it outran the hart. Fails with ERROR_UNSUPPORTED if the
 * module lacks a command, ERROR_FAULT after an exception, and ERROR_STATE if the hart is not
 * halted.
 */
bool commands_run(Hart *hart, Batch *batch, GError **error);

/* Whether that reading of abstractcs shows that all commands so far have succeeded. */
bool commands_succeeded(uint32_t abstractcs);

/* Waits for the end of the command in progress. */
bool commands_await(Hart *hart, GError **error);

/* Polls until a register of the module lacks the `busy` bit. *value is its last reading. */
bool commands_await_clear(Hart *hart, unsigned address, uint32_t busy, uint32_t *value,
                          GError **error);

/* Doubles *cycles, and sets the batch's waits to it. Fails at an unreasonable length. */
bool commands_slow_down(const Hart *hart, unsigned *cycles, Batch *batch, GError **error);

/* scratch.c: the registers that the program buffer works with. */

/* Fills in Hart.values for these slots. */
bool scratch_fetch(Hart *hart, uint64_t slots, GError **error);

/* The same in two halves, around a batch that does more. */
size_t scratch_add_reads(const Hart *hart, Batch *batch, uint64_t slots);
void scratch_take_values(Hart *hart, const Batch *batch, size_t index, uint64_t slots);

/* Saves those slots and marks them dirty, ahead of a program that clobbers them. */
bool scratch_save(Hart *hart, uint64_t slots, GError **error);
bool scratch_restore(Hart *hart, GError **error);

/* Restores after an operation with the outcome `done`, unless the halt is the driver's own. */
bool scratch_finish(Hart *hart, bool done, GError **error);

/* The hart has run or was reset, so the saved values are stale. */
void scratch_invalidate(Hart *hart);

/* registers.c */

bool hart_probe_xlen(Hart *hart, GError **error);
void hart_list_registers(Hart *hart, uint64_t misa);
bool hart_read_csr(Hart *hart, unsigned number, uint64_t *value, GError **error);
/*
 * Without abstract CSR access: reads dpc into Hart.values, and *dcsr unless that is NULL, and
 * restores s0, all in one batch. The program must have been loaded.
 */
void hart_add_dpc_program(const Hart *hart, Batch *batch);
bool hart_read_dpc_and_dcsr(Hart *hart, uint64_t *dcsr, GError **error);

bool hart_write_csr(Hart *hart, unsigned number, uint64_t value, GError **error);
bool riscv_read_register(Target *target, const Register *reg, uint64_t *value, GError **error);
bool riscv_write_register(Target *target, const Register *reg, uint64_t value, GError **error);

/* memory.c, system_bus.c */

/* Aligned accesses of one width, within one KiB. */
typedef struct {
    uint64_t address;
    unsigned width, count;
    uint8_t *into;       /* for a read */
    const uint8_t *from; /* for a write */
} MemoryBlock;

bool system_bus_transfer(Hart *hart, const MemoryBlock *block, GError **error);
bool riscv_read_memory(Target *target, uint64_t address, unsigned width, void *bytes, size_t size,
                       GError **error);
bool riscv_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                        size_t size, GError **error);

/* halting.c */

/* Restores the dirty registers, and resumes: at once, or as the batch's next access. */
bool hart_resume(Hart *hart, GError **error);
bool hart_add_resume(Hart *hart, Batch *batch, GError **error);

bool riscv_halt_for_sample(Target *target, Batch *batch, const Prefetch *prefetch,
                           const GArray *addresses, HaltResult *result, GError **error);
bool riscv_resume_from_sample(Target *target, HaltResult *result, GError **error);

/* Also follows a failure: it withdraws the request, and ends a halt only if that caused it. */
bool hart_end_own_halt(Hart *hart, GError **error);

/* Calls `work` with the hart halted, for that moment only if it was running. */
typedef bool (*HaltedWork)(Hart *hart, void *context, GError **error);
bool hart_while_halted(Hart *hart, HaltedWork work, void *context, GError **error);

/* run.c */

bool hart_catch_ebreaks(Hart *hart, GError **error);
bool riscv_catch_breakpoints(Target *target, GError **error);
bool riscv_refresh(Target *target, GError **error);
bool riscv_halt(Target *target, GError **error);
bool riscv_resume(Target *target, GError **error);
bool riscv_add_resume(Target *target, Batch *batch, GError **error);
bool riscv_step(Target *target, GError **error);
char *riscv_describe_halt(Target *target, GError **error);
bool riscv_prepare_reset(Target *target, bool halt, GError **error);
bool riscv_soft_reset(Target *target, GError **error);
bool riscv_finish_reset(Target *target, GError **error);
void riscv_detach(Target *target);

/* breakpoints.c. The hart_ functions need it halted. */

bool riscv_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error);
bool riscv_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error);
bool hart_rearm_breakpoints(Hart *hart, void *unused, GError **error);
bool hart_switch_watchpoints(Hart *hart, bool on, GError **error);
bool hart_clear_stray_triggers(Hart *hart, GError **error);

/* Sets the halt reason, and what Target says of the trigger. */
bool hart_explain_trigger(Hart *hart, GError **error);

/* sampling.c */

extern const BatchOps riscv_batches;
extern const HaltOps riscv_halting;
