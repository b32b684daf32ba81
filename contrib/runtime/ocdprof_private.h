/* SPDX-License-Identifier: MIT */
/* What the runtime's files share. ocdprof knows the tables' layouts: see runtime.md. */
#ifndef OCDPROF_PRIVATE_H
#define OCDPROF_PRIVATE_H

#include "ocdprof.h"

#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
#define CORTEX_M
#elif !defined __riscv
#error "ocdprof's runtime is for Cortex-M and RISC-V"
#endif

/* Reports know a hook by its name, so its helpers must be part of it at any level of -O. */
#define INLINE static inline __attribute__((always_inline)) OCDPROF_EXEMPT

/* For what only assembly, the code generator or the host refers to. */
#define USED __attribute__((used))

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define TABLE_VERSION 1

/* Constant, so that it is valid before the start-up code has run. */
typedef struct {
    char magic[8];
    uint32_t version, capacity;
    const volatile void *table;
} Label;

/* Makes the linker keep the label for as long as it keeps the calling code. */
INLINE void keep_label(const Label *label)
{
    __asm__ volatile("" : : "r"(label));
}

/* A search gives up after this many rows, so a full table does not slow the firmware down more. */
#define MOST_PROBES(capacity) ((capacity) < 32 ? (capacity) : 32)

/* Fibonacci hashing. As macros, these have a constant shift at -O0 too. */
#define HASH_FACTOR 0x9E3779B1U
#define HASH_SHIFT(capacity) (32 - __builtin_ctz(capacity))
#define FIRST_ROW(key, capacity) (HASH_FACTOR * (uint32_t)(key) >> HASH_SHIFT(capacity))

#define IS_CAPACITY(rows) ((rows) >= 2 && (rows) <= 65536 && ((rows) & ((rows) - 1)) == 0)

typedef struct {
    uintptr_t from, to; /* return addresses, into the caller and the callee; `to` is 0 if free */
    uint32_t counts[2];
} Arc;

typedef struct {
    uint32_t epoch; /* the host's. Bit 0 picks the counts that grow; the others stand still */
    uint32_t paused;
    uint32_t dropped;
    uint32_t overflowed;
    Arc arcs[OCDPROF_ARCS];
} CallTable;

extern volatile CallTable ocdprof_calls;

#ifdef CORTEX_M

/* Returns what restore_interrupts() needs. */
INLINE uintptr_t mask_interrupts(void)
{
    uintptr_t primask;
    __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(primask) : : "memory");
    return primask;
}

INLINE void restore_interrupts(uintptr_t primask)
{
    __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
}

#define SPECIAL_REGISTER(name)                                                                     \
    __extension__({                                                                                \
        uint32_t value_;                                                                           \
        __asm__ volatile("mrs %0, " #name : "=r"(value_));                                         \
        value_;                                                                                    \
    })

typedef struct {
    uint32_t r0, r1, r2, r3, r12, lr, pc, xpsr;
} ExceptionFrame;

/*
 * Given a handler's LR and SP at its first instruction. NULL if the frame belongs to the other
 * security state and is out of reach. Before ARMv8-M, the three bits for that are always set.
 */
INLINE ExceptionFrame *exception_frame(uint32_t exc_return, uint32_t sp)
{
    enum {
        SECURE_HANDLER = 1 << 0,
        ON_PSP = 1 << 2,
        FROM_THREAD = 1 << 3,
        NO_EXTRA_STATE = 1 << 5,
        SECURE_FRAME = 1 << 6,
        EXTRA_STATE_SIZE = 40,
        CONTROL_SPSEL = 1 << 1,
    };
    bool secure_frame = exc_return & SECURE_FRAME;
    if (secure_frame == (bool)(exc_return & SECURE_HANDLER)) {
        if (exc_return & ON_PSP)
            sp = SPECIAL_REGISTER(psp);
        if (secure_frame && !(exc_return & NO_EXTRA_STATE))
            sp += EXTRA_STATE_SIZE;
        return (ExceptionFrame *)sp;
    }
#if defined __ARM_FEATURE_CMSE && __ARM_FEATURE_CMSE & 2
    if (!secure_frame) {
        bool on_psp = exc_return & FROM_THREAD && SPECIAL_REGISTER(control_ns) & CONTROL_SPSEL;
        return (ExceptionFrame *)(on_psp ? SPECIAL_REGISTER(psp_ns) : SPECIAL_REGISTER(msp_ns));
    }
#endif
    return NULL;
}

#else

#define MSTATUS_MIE 8U

/* Spelled out, since assemblers know the mnemonics only if -march names Zicsr. */
#define CSRRS_MSTATUS(old, bits) ".insn i 0x73, 2, " old ", " bits ", 0x300"
#define CSRRC_MSTATUS(old, bits) ".insn i 0x73, 3, " old ", " bits ", 0x300"

INLINE uintptr_t mask_interrupts(void)
{
    uintptr_t mstatus;
    __asm__ volatile(CSRRC_MSTATUS("%0", "%1") : "=r"(mstatus) : "r"(MSTATUS_MIE) : "memory");
    return mstatus & MSTATUS_MIE;
}

INLINE void restore_interrupts(uintptr_t enabled)
{
    __asm__ volatile(CSRRS_MSTATUS("zero", "%0") : : "r"(enabled) : "memory");
}

#endif

#endif
