/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that make up a Cortex-M share. Section numbers are those of the ARMv7-M
 * Architecture Reference Manual. */
#pragma once

#include "sim/bits.h"
#include "sim/core/caches.h"
#include "sim/core/thumb.h"
#include "sim/cortex_m/cortex_m.h"

enum {
    EXCEPTION_NMI = 2,
    EXCEPTION_HARD_FAULT = 3,
    EXCEPTION_SVC = 11,
    EXCEPTION_PENDSV = 14,
    EXCEPTION_SYSTICK = 15,
    FIRST_INTERRUPT = 16,
    EXCEPTION_COUNT = FIRST_INTERRUPT + 32,
};

#define EXCEPTION_BIT(number) (UINT64_C(1) << (number))

enum {
    DFSR_HALTED = 1 << 0,
    DFSR_BKPT = 1 << 1,
    DFSR_DWTTRAP = 1 << 2,
    DFSR_VCATCH = 1 << 3,
    DFSR_EXTERNAL = 1 << 4,
};

enum {
    DHCSR_C_DEBUGEN = 1 << 0,
    DHCSR_C_HALT = 1 << 1,
    DHCSR_C_STEP = 1 << 2,
    DHCSR_C_MASKINTS = 1 << 3,
};

enum {
    DEMCR_VC_CORERESET = 1 << 0,
    DEMCR_VC_HARDERR = 1 << 10,
    DEMCR_TRCENA = 1 << 24,
};

enum {
    CFSR_IBUSERR = 1 << 8,
    CFSR_PRECISERR = 1 << 9,
    CFSR_UNDEFINSTR = 1 << 16,
};

#define HFSR_FORCED BIT(30)
#define HFSR_DEBUGEVT BIT(31)

enum {
    CONTROL_NPRIV = 1 << 0,
    CONTROL_SPSEL = 1 << 1,
    CONTROL_FPCA = 1 << 2,
    CONTROL_SFPA = 1 << 3,
};

enum {
    XPSR_EXCEPTION = 0x1FF,
    XPSR_THUMB = 1 << 24,
};

/* DCRSR's register numbers. */
enum {
    REGISTER_R12 = 12,
    REGISTER_SP = 13,
    REGISTER_LR = 14,
    REGISTER_PC = 15,
    REGISTER_XPSR = 16,
    REGISTER_MSP = 17,
    REGISTER_PSP = 18,
    REGISTER_SPECIAL = 20, /* CONTROL, FAULTMASK, BASEPRI and PRIMASK, from the top byte down */
    REGISTER_MSP_NS = 24,  /* ARMv8-M has stack pointers and limits from here on */
    REGISTER_MSP_S = 26,
    REGISTER_PSP_S = 27,
    REGISTER_FPSCR = 33,
    REGISTER_SPECIAL_S = 34,
    REGISTER_SPECIAL_NS = 35,
    REGISTER_S0 = 64,
};

enum {
    MAX_BREAKPOINTS = 8,
    MAX_WATCHPOINTS = 4,
};

#define NEVER UINT64_MAX

typedef enum {
    CORE_RUNNING,
    CORE_SLEEPING,
    CORE_HALTED,
    CORE_IN_RESET,
    CORE_LOCKED_UP,
} RunState;

/* What a system reset clears. */
typedef struct {
    uint64_t pending, active, enabled; /* by exception number */
    uint8_t priorities[EXCEPTION_COUNT];
    uint32_t vtor, prigroup, scr, cpacr, cfsr, hfsr;
    uint32_t cache_enables;               /* of CCR */
    uint32_t secure_vtor, itns, sau_ctrl; /* where there is Non-secure code too */
    uint32_t inert_registers[REGISTER_SPECIAL_NS + 1 - REGISTER_MSP_NS]; /* only stored */
    bool event;                                                          /* WFE's latch */
    bool wakes_on_event; /* the sleep began with WFE */

    uint32_t systick_csr, systick_reload, systick_count;
    uint64_t systick_counted; /* the engine's cycle that `systick_count` is for */
} System;

typedef struct {
    uint32_t address, mask, function;
} Watchpoint;

/* What only a power cycle clears. */
typedef struct {
    uint32_t dhcsr; /* the control bits */
    uint32_t demcr, dfsr, dcrdr, dscsr;
    uint64_t unmaskable; /* exceptions that C_MASKINTS came too late for */
    bool was_reset;
    uint64_t retired_when_read;
    bool firmware_cleared_trcena;

    uint64_t halt_at; /* by cortex_m_clock(), or NEVER */
    uint32_t halt_reasons;

    bool register_ready, transferring;
    uint32_t dcrsr;
    SimTime transfer_ends;

    uint32_t dwt_ctrl, cyccnt;
    uint64_t cyccnt_counted;
    Watchpoint watchpoints[MAX_WATCHPOINTS];

    bool fpb_enabled;
    uint32_t breakpoints[MAX_BREAKPOINTS];
} DebugUnits;

/* The ITM and the TPIU, and the DWT's part in trace. Only a power cycle clears them too. */
typedef struct {
    unsigned postcnt;
    bool unlocked, overflowed;
    uint32_t tcr, ter;
    uint32_t cspsr, acpr, sppr, ffcr;
} TraceUnits;

struct CortexM {
    Core core;
    Board *board;
    const CortexMModel *model;
    CortexMWiring wiring;
    Bus *bus;
    Engine *engine;
    Thumb thumb;
    Caches *caches; /* or NULL */

    RunState state;
    SimTime period;
    uint64_t stopped_cycles; /* halted or in reset; the engine counts all the others */
    uint64_t idle_cycles;    /* of the engine's: asleep or locked up */
    uint64_t gated_cycles;   /* of the idle ones: with the core's clock off */
    bool clocked_in_sleep, drives_swo;
    bool reset_requested;

    System system;
    DebugUnits debug;
    TraceUnits trace;
};

/* Cycles since time 0. */
static inline uint64_t cortex_m_clock(const CortexM *cpu)
{
    return cpu->engine->cycles + cpu->stopped_cycles;
}

static inline bool cortex_m_is_secure_code(const CortexM *cpu, uint32_t address)
{
    return cpu->model->is_v8 && address >= cpu->wiring.secure_code;
}

/* Whether the core may be neither halted nor sampled there. */
static inline bool cortex_m_hides(const CortexM *cpu, uint32_t address)
{
    return cpu->wiring.denies_secure_debug && cortex_m_is_secure_code(cpu, address);
}

/* cortex_m.c */
void cortex_m_request_reset(CortexM *cpu, bool whole_system);

/* The ID register at `offset` of a debug unit. `architecture` is for ARMv8-M's DEVARCH. */
uint32_t cortex_m_unit_id(const CortexM *cpu, unsigned architecture, unsigned part,
                          uint32_t offset);

/* To be called when a breakpoint, a watchpoint or a cache enable changes. */
void cortex_m_rearm(CortexM *cpu);

/* registers.c */
bool register_exists(const CortexM *cpu, unsigned number);
uint32_t register_read(CortexM *cpu, unsigned number);
void register_write(CortexM *cpu, unsigned number, uint32_t value);

/* exceptions.c */
unsigned exception_current(CortexM *cpu);

/* The pending exception of the highest priority, or 0. */
unsigned exception_most_urgent(const CortexM *cpu);

/* Wakes the core and enters a handler, if a pending exception calls for either. */
bool exception_take_pending(CortexM *cpu);
void exception_call_supervisor(CortexM *cpu);
void exception_fault(CortexM *cpu, uint32_t cfsr, uint32_t hfsr);

/* False unless the PC holds an EXC_RETURN value in handler mode. */
bool exception_return(CortexM *cpu);

/* scs.c */
extern const Device scs_device;

/* systick.c. Offsets are within the SCS. */
void systick_update(CortexM *cpu);
uint64_t systick_cycles_to_interrupt(const CortexM *cpu);
uint32_t systick_read(CortexM *cpu, uint32_t offset, const Access *access);
void systick_write(CortexM *cpu, uint32_t offset, uint32_t value);

/* halting.c */
bool halting_enabled(const CortexM *cpu);
void halting_enter(CortexM *cpu, uint32_t reasons);
void halting_request(CortexM *cpu, uint32_t reasons, SimTime delay);
void halting_note_reset(CortexM *cpu);
uint32_t halting_dhcsr(const CortexM *cpu);
uint32_t halting_read(CortexM *cpu, uint32_t offset);
void halting_write(CortexM *cpu, uint32_t offset, uint32_t value, const Access *access);

/* dwt.c */
typedef enum {
    WATCH_FETCH,
    WATCH_READ,
    WATCH_WRITE,
} WatchedAccess;

extern const Device dwt_device;
void dwt_update_cyccnt(CortexM *cpu);
uint32_t dwt_ctrl(const CortexM *cpu);
unsigned dwt_watchpoints_in_use(const CortexM *cpu);
void dwt_observe(CortexM *cpu, WatchedAccess kind, uint32_t address, unsigned size);

/* trace.c */
typedef enum {
    EXCEPTION_ENTERED = 1,
    EXCEPTION_LEFT,
    EXCEPTION_RETURNED_TO,
} ExceptionEvent;

extern const Device itm_device, tpiu_device;
void trace_power_on(CortexM *cpu);
void trace_describe(const CortexM *cpu, json_t *registers);

/* Returns what DWT_CTRL is to hold. */
uint32_t trace_write_dwt_ctrl(CortexM *cpu, uint32_t value);

/* CYCCNT is about to grow by `cycles`. */
void trace_count_cycles(CortexM *cpu, uint64_t cycles);
uint64_t trace_cycles_to_sample(const CortexM *cpu);
void trace_exception(CortexM *cpu, ExceptionEvent event, unsigned number);

/* fpb.c */
extern const Device fpb_device;
uint32_t fpb_ctrl(const CortexM *cpu);
unsigned fpb_breakpoints_in_use(const CortexM *cpu);
bool fpb_matches(const CortexM *cpu, uint32_t address);
