/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unicorn on a bus, at one instruction a cycle. It is the same for every architecture: each adds
 * a code hook that decides when to stop, and books the instructions that it lets through. */
#pragma once

#include "sim/bus.h"
#include "sim/core/ledger.h"
#include "sim/core/shadow_stack.h"

#include <unicorn/unicorn.h>

typedef struct {
    uc_arch architecture;
    uc_mode mode;
    int model;
    uc_cb_hookcode_t before_instruction;
    uc_cb_hookmem_t on_data_access;
    void *context; /* for the hooks */
} EngineModel;

enum {
    NO_TRAP = -1
};

typedef struct {
    uc_engine *unicorn;
    uc_context *reset_state;
    Bus *bus;
    Ledger *ledger;
    GPtrArray *windows;

    uint64_t cycles;       /* booked so far */
    uint64_t last_address; /* of the instruction that the last cycle went to */
    int trap;              /* QEMU's number for the exception that ended the last run */

    uint64_t forgotten_page; /* none of its code has been translated since it was last written */

    /* The stretch of one function and one memory that the core is in. */
    Account account;
    const uint8_t *code;

    uc_arch architecture;
    ShadowStack calls;
} Engine;

/* The bus must have all its regions. */
Engine *engine_new(const EngineModel *model, Bus *bus, Ledger *ledger);
void engine_free(Engine *engine);

/* Puts the registers back as they were at first. */
void engine_reset(Engine *engine);

/* Runs until a hook calls uc_emu_stop(), or the core traps, faults or sleeps. */
uc_err engine_run(Engine *engine, uint64_t start);

uint32_t engine_get32(const Engine *engine, int id);
void engine_set32(Engine *engine, int id, uint32_t value);

void engine_locate(Engine *engine, uint64_t address);

/* The bytes of an instruction that Unicorn has fetched. */
static inline const uint8_t *engine_code(Engine *engine, uint64_t address)
{
    if (G_UNLIKELY(address < engine->account.start || address >= engine->account.end))
        engine_locate(engine, address);
    return engine->code + (address - engine->account.start);
}

/*
 * The core is about to run the instruction at `address`: brings `calls` up to date. engine_book()
 * sees to that, so this is for an instruction that an exception keeps from running.
 */
void engine_arrive(Engine *engine, uint64_t address);

/* The same for the first instruction of `account`, which also counts the call. */
void engine_enter(Engine *engine);

/* Books a halt before the instruction at `pc` to the call stack there. */
void engine_book_halt(Engine *engine, uint64_t pc);

/* Books one cycle to the instruction last given to engine_code(). */
static inline void engine_book(Engine *engine, uint64_t address)
{
    if (G_UNLIKELY(address == engine->account.start))
        engine_enter(engine);
    else if (G_UNLIKELY(address == engine->calls.next_return))
        engine_arrive(engine, address);
    ++*engine->account.cycles;
    engine->cycles++;
    engine->last_address = address;
}

/* Books cycles in which nothing runs to the last instruction. */
void engine_idle(Engine *engine, uint64_t cycles);
