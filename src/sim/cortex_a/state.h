/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of a Cortex-A or Cortex-R share. */
#pragma once

#include "sim/bits.h"
#include "sim/core/thumb.h"
#include "sim/cortex_a/cortex_a.h"

#define NEVER INT64_MAX

enum {
    BREAKPOINTS = 6,
    WATCHPOINTS = 4,
    CTI_TRIGGERS = 8,
    CONTEXT_SIZE = 40,
    SVC_VECTOR = 8, /* from the reset vector */
};

typedef struct CortexA CortexA;

typedef enum {
    CORE_RUNNING,
    CORE_SLEEPING,
    CORE_LOCKED_UP, /* no exception is modelled but AArch32's supervisor call */
    CORE_HALTED,
    CORE_IN_RESET,
    CORE_OFF,
} CoreState;

typedef enum {
    ENTRY_REQUEST,
    ENTRY_EXTERNAL,
    ENTRY_BREAKPOINT,
    ENTRY_INSTRUCTION, /* BKPT or HLT */
    ENTRY_WATCHPOINT,
    ENTRY_STEP,
    ENTRY_VECTOR_CATCH,
} Entry;

/* What differs between AArch32 and AArch64. */
typedef struct {
    uc_arch unicorn;
    uc_cb_hookcode_t before_instruction;
    uint32_t branch_to_self;
    void (*reset)(CortexA *cpu);
    void (*run)(CortexA *cpu, uint64_t cycles);
    void (*enter_debug)(CortexA *cpu);
    void (*execute)(CortexA *cpu, uint32_t opcode); /* in Debug state */
    void (*leave_debug)(CortexA *cpu);
    /* Fills in, outside Debug state, every register that a debugger might disturb. */
    void (*read_context)(CortexA *cpu, uint64_t *context);
} InstructionSet;

extern const InstructionSet aarch32, aarch64;

typedef struct {
    uint64_t value;
    uint32_t control;
} Comparator;

/* The debug logic that goes off with the core. */
typedef struct {
    uint32_t control; /* the writable bits of DSCR */
    uint32_t errors;  /* its sticky ones */
    uint32_t latched; /* ARMv7: its flags as they were last read */
    Entry entry;
    uint32_t rx, tx;
    bool rx_full, tx_full;
    bool advanced; /* an instruction has retired; sticky */

    uint32_t instruction;
    SimTime completes_at; /* NEVER unless it is under way */
    SimTime halts_at;
    Entry requested;

    Comparator breakpoints[BREAKPOINTS], watchpoints[WATCHPOINTS];
    uint32_t vector_catch;
    uint64_t watch_address;
    uint32_t sample_high;
    bool os_locked;
} CoreDomain;

/* A CoreSight component of the core's. */
typedef struct {
    CortexA *cpu;
    uint32_t device_type;
    bool locked;
} Component;

typedef struct {
    Component component;
    uint32_t control, gate, out_enable[CTI_TRIGGERS];
    bool halt_asserted;
} Cti;

/* The debug logic that stays on. */
typedef struct {
    Component debug, pmu;
    Cti cti;
    uint32_t power_control, execution_control;
    bool was_off, was_reset, was_restarted;
} DebugDomain;

/* An access that hit a watchpoint, and must be undone. */
typedef struct {
    uc_context *registers;
    bool hit;
    uint8_t *memory, bytes[16];
    unsigned size;
} Undo;

struct CortexA {
    Core core;
    Board *board;
    const CortexAModel *model;
    const InstructionSet *set;
    CortexAWiring wiring;
    unsigned number;
    Bus *bus;
    Engine *engine;
    SimTime period;
    uint64_t stopped_cycles;

    CoreState state;
    bool reset_held, stepping;
    uint64_t pc;    /* of the next instruction; in Debug state, where it will restart */
    uint64_t limit; /* the engine's cycle count at which to pause */
    bool paused, broke;
    Undo undo;

    /* AArch32. */
    Thumb thumb;
    bool in_thumb, last_in_thumb;
    uint32_t follows, branch_target; /* the target has the Thumb bit */

    /* In Debug state. */
    uint32_t saved_state; /* DSPSR, or the execution state bits of the CPSR */
    bool pc_readable, pc_written;
    uint8_t *scratch;
    uint64_t injected_at; /* 0 unless Unicorn is running the debugger's instruction */
    uint64_t context[CONTEXT_SIZE];
    uint64_t altered_stops;

    CoreDomain debug;
    DebugDomain always_on;
};

/* cortex_a.c */
SimTime cortex_a_now(const CortexA *cpu);
void cortex_a_warm_reset(CortexA *cpu);

/* For a code hook: whether the run ends before this instruction. */
bool cortex_a_stops_at(CortexA *cpu, uint64_t address);

/* After a run that ended for a reason of the instruction's own. */
void cortex_a_meet_breakpoint_instruction(CortexA *cpu);

/* debug_state.c */
#define DSCR_HALTING_ENABLED BIT(14)

bool debug_may_halt(const CortexA *cpu);
bool debug_events_halt(const CortexA *cpu);
void debug_request_halt(CortexA *cpu, Entry entry);
void debug_enter(CortexA *cpu, Entry entry);
void debug_leave(CortexA *cpu);

/* An instruction takes time. Finishing it early stands for an access that stalls until then. */
void debug_issue(CortexA *cpu, uint32_t opcode);
void debug_finish_instruction(CortexA *cpu);

static inline bool debug_is_busy(const CortexA *cpu)
{
    return cpu->debug.completes_at != NEVER;
}

/* Has Unicorn run an instruction that means the same as outside Debug state. */
uc_err debug_inject(CortexA *cpu, uint32_t opcode);

/* The core's end of the communications channel. */
uint32_t debug_receive(CortexA *cpu);
void debug_transmit(CortexA *cpu, uint32_t value);

/* comparators.c */
bool breakpoint_matches(const CortexA *cpu, uint64_t address);
bool vector_catch_matches(const CortexA *cpu, uint64_t address);
bool watchpoint_matches(const CortexA *cpu, uint64_t address, unsigned size, bool write);
unsigned comparators_in_use(const Comparator *comparators, unsigned count);

/* management.c: the registers that both versions have in the same place. */
enum {
    DTRRX = 0x080,
    ITR = 0x084,
    DSCR = 0x088,
    DTRTX = 0x08C,
    DRCR = 0x090,
    PCSR = 0x0A0,
    OSLAR = 0x300,
    PRCR = 0x310,
    PRSR = 0x314,
    MIDR = 0xD00,
    MANAGEMENT = 0xF00,
    DEVID1 = 0xFC4,
    DEVID = 0xFC8,
};

#define NO_SAMPLE UINT32_MAX

uint32_t component_read(const Component *component, uint32_t offset);

/* False if the write is used up: by the software lock's register, or by that lock. */
bool component_admits_write(Component *component, uint32_t offset, uint32_t value,
                            const Access *access);
bool component_is_locked_for(const Component *component, const Access *access);

uint32_t power_read_status(CortexA *cpu);
void power_write_control(CortexA *cpu, uint32_t value);

/* Whether a read of the PC sample register has an address to give. Counts the read. */
bool sample_is_available(CortexA *cpu);
SamplePlaces sample_places(const CortexA *cpu);

/* debug_v7.c, debug_v8.c and cti.c. Each device's `self` is its Component. */
extern const Device debug_v7_device, debug_v8_device, pmu_device, cti_device;

#define V7_ABORTED BIT(6)
#define V7_UNDEFINED BIT(8)
#define V8_ERROR BIT(6)
