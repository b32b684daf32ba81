/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a driver for a kind of core provides. The target_* functions call these with the lock held,
 * after they have checked that the core is examined and in the right state. A hook that is NULL
 * makes its operation ERROR_UNSUPPORTED.
 */
#pragma once

#include "target/sampling.h"

#define INTERRUPT_ENABLE_WORDS 16

/* Words in memory that tell of exceptions, also while the core runs. */
typedef struct {
    uint64_t active_register; /* the number of the one that it is handling, or 0 */
    uint32_t active_mask;
    uint64_t enable_registers; /* INTERRUPT_ENABLE_WORDS, with a bit for each of the chip's own */
} ExceptionModel;

struct TargetType {
    const char *name; /* as `target create` spells it */
    size_t size;      /* of the driver's object, which starts with a Target */

    /* Sets the fields that target_examine() promises. Takes the lock itself, which it finds. */
    bool (*examine)(Target *target, GError **error);
    void (*learn_from_program)(Target *target, const Arch *arch, unsigned address_size,
                               Endian endian);
    void (*detach)(Target *target);
    void (*finalize)(Target *target);

    /* Passes the state to target_note_state(), after setting the reason if it has just halted. */
    bool (*refresh)(Target *target, GError **error);
    bool (*halt)(Target *target, GError **error);
    bool (*resume)(Target *target, GError **error);
    /* Runs one instruction, waits for that, and sets the halt reason. */
    bool (*step)(Target *target, GError **error);
    bool (*catch_breakpoints)(Target *target, GError **error);
    void (*stop_catching)(Target *target); /* NULL where that catch costs nothing */
    char *(*describe_halt)(Target *target, GError **error);

    bool (*prepare_reset)(Target *target, bool halt, GError **error);
    bool (*soft_reset)(Target *target, GError **error);
    bool (*finish_reset)(Target *target, GError **error);

    bool (*read_register)(Target *target, const Register *reg, uint64_t *value, GError **error);
    bool (*write_register)(Target *target, const Register *reg, uint64_t value, GError **error);
    bool (*read_memory)(Target *target, uint64_t address, unsigned width, void *bytes, size_t size,
                        GError **error);
    bool (*write_memory)(Target *target, uint64_t address, unsigned width, const void *bytes,
                         size_t size, GError **error);

    /* NULL where every address is physical. */
    bool (*check_physical)(Target *target, GError **error);

    /* Whether the architecture reserves the address for memory. NULL if it has no such map. */
    bool (*is_memory)(uint64_t address);

    const ExceptionModel *exceptions; /* NULL unless they are numbered as on Cortex-M */

    /* Of every kind. Setting picks the slot, or calls breakpoint_patch_code(). */
    bool (*set_breakpoint)(Target *target, Breakpoint *breakpoint, GError **error);
    bool (*clear_breakpoint)(Target *target, const Breakpoint *breakpoint, GError **error);

    /* For the capture engine. A type that can be sampled in any way has `batches`. */
    const BatchOps *batches;
    const PcRegisterOps *pc_register;
    const char *no_pc_register; /* why that is NULL, if there is more to say */
    /* May be NULL. Once that register is open: why it misplaces samples, or NULL. */
    const char *(*pc_register_flaw)(Target *target);
    const HaltOps *halting;
    const StreamOps *stream;
};

/* For the BatchOps of a core behind a debug port. */
LinkTraits target_dap_traits(Target *target);
Nanoseconds target_dap_access_time(Target *target);

/* Tells a capture that the core's memory or debug settings may have changed. */
void target_note_change(Target *target);

void target_note_state(Target *target, TargetState state);

/* Tries a repeatable step a few times: one glitch on the wire must not leave the core changed. */
bool target_retry(bool (*step)(void *context, GError **error), void *context, GError **error);

/* Puts `length` bytes of `code` at a software breakpoint's address, and checks that they stay. */
bool breakpoint_patch_code(Target *target, Breakpoint *breakpoint, const uint8_t *code,
                           GError **error);
bool breakpoint_restore_code(Target *target, const Breakpoint *breakpoint, GError **error);

/* Picks the first of `count` comparators that no other of its kind (watch or break) uses. */
bool breakpoint_pick_slot(const Target *target, Breakpoint *breakpoint, unsigned count,
                          GError **error);

/* For the target_* functions: whether the core is examined, and its driver has the `hook`. */
bool target_can(const Target *target, bool hook, const char *operation, GError **error);
bool target_check_halted(const Target *target, GError **error);

/* An element of Target.listeners. */
typedef struct {
    TargetListener listener;
    void *context;
} TargetSubscription;
