/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A RISC-V hart with machine mode and Debug Mode. Unicorn runs the unprivileged instructions; the
 * SYSTEM opcode, traps and triggers are done here.
 */
#pragma once

#include "sim/bits.h"
#include "sim/board.h"
#include "sim/core/caches.h"
#include "sim/core/engine.h"

#define NEVER UINT64_MAX
#define PROGRAM_BUFFER_ADDRESS 0x1000

typedef enum {
    HART_RUNNING,
    HART_SLEEPING,
    HART_HALTED,
    HART_IN_RESET,
} HartState;

/* dcsr.cause */
typedef enum {
    CAUSE_EBREAK = 1,
    CAUSE_TRIGGER = 2,
    CAUSE_HALTREQ = 3,
    CAUSE_STEP = 4,
    CAUSE_RESETHALTREQ = 5,
    CAUSE_GROUP = 6,
} HaltCause;

enum {
    DCSR_STEP = BIT(2),
    DCSR_EBREAKM = BIT(15),
    MSTATUS_MIE = BIT(3),
    MSTATUS_MPIE = BIT(7),
    MSTATUS_FS = 3 << 13,
    TIMER_INTERRUPT = 7,
    EXTERNAL_INTERRUPT = 11,
};

/* The bits of tdata1 that choose what a trigger looks at. */
typedef enum {
    ON_LOAD = BIT(0),
    ON_STORE = BIT(1),
    ON_EXECUTE = BIT(2),
} TriggerEvent;

typedef struct {
    uint64_t control, address; /* tdata1 less its type, and tdata2 */
} Trigger;

/* What a reset clears. */
typedef struct {
    uint64_t mstatus, mie, mtvec, mscratch, mepc, mcause, mtval;
    uint64_t dcsr, dscratch, tselect;
    uint64_t mtimecmp;
    bool external_pending;
    Trigger triggers[MOST_TRIGGERS];
    unsigned armed; /* TriggerEvent, of all triggers */
} HartRegisters;

/* Why instructions stopped flowing. */
typedef enum {
    STOP_NONE,
    STOP_LIMIT,
    STOP_SYSTEM, /* before an instruction that hart.c carries out */
    STOP_TRIGGER,
    STOP_DATA_TRIGGER,
} Stop;

/* How things stood before the load or store that met a trigger, which must not take place. */
typedef struct {
    uint64_t x[32];
    uint8_t *memory, bytes[8];
    unsigned size;
} Undo;

typedef struct {
    Core core;
    Board *board;
    Bus *bus;
    Engine *engine;
    Caches *caches; /* or NULL */
    unsigned id, xlen;
    uint64_t reset_vector;
    SimTime period;

    HartState state;
    uint64_t pc; /* dpc while halted */
    HartRegisters registers;
    uint64_t stopped_cycles;

    /* The Debug Module's signals. */
    bool haltreq, resethaltreq, havereset, resumeack, in_ndmreset, in_system_reset;
    uint64_t halt_at; /* the cycle at which haltreq takes effect, or NEVER */

    /* While Unicorn runs. */
    uint64_t allowance, address;
    Stop stop;
    bool halts_after_instruction; /* for a late trigger */
    Undo undo;
} Hart;

/* hart.c */

Hart *hart_new(Board *board, unsigned xlen, uint64_t reset_vector);

static inline const RiscvFeatures *hart_features(const Hart *hart)
{
    return &hart->board->settings.riscv;
}

/* Cycles since power-on, the stopped ones included. */
static inline uint64_t hart_clock(const Hart *hart)
{
    return hart->engine->cycles + hart->stopped_cycles;
}

uint64_t hart_pending_interrupts(const Hart *hart);
bool hart_is_available(const Hart *hart);
void hart_set_haltreq(Hart *hart, bool level);
void hart_set_ndmreset(Hart *hart, bool level);
void hart_halt(Hart *hart, HaltCause cause);
void hart_resume(Hart *hart);

/* execute.c */

Engine *hart_new_engine(Hart *hart);

/* One of Unicorn's registers, of XLEN bits. */
uint64_t hart_get(const Hart *hart, int id);
void hart_set(Hart *hart, int id, uint64_t value);

/* Runs at most `cycles` instructions. A trap or an entry to Debug Mode ends it early. */
void hart_execute(Hart *hart, uint64_t cycles);
void hart_take_trap(Hart *hart, uint64_t cause);

/* Runs the words in Debug Mode, up to an ebreak. False after an exception. */
bool hart_run_program(Hart *hart, const uint32_t *words, unsigned count);

/* csr.c. False means an illegal instruction. */

bool csr_read(Hart *hart, unsigned number, uint64_t *value);
bool csr_write(Hart *hart, unsigned number, uint64_t value);

/* triggers.c */

uint64_t trigger_read_control(const Hart *hart);
void trigger_write_control(Hart *hart, uint64_t value);
/* Whether the hart must halt before the event. */
bool trigger_fires(Hart *hart, TriggerEvent event, uint64_t address);
unsigned triggers_in_use(const Hart *hart, unsigned events);
