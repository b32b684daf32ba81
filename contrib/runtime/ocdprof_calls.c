/* SPDX-License-Identifier: MIT */
/* The hooks of -pg, which count calls by call site and callee. */

/* They run while arguments are still in floating-point registers, which GCC may spill into. */
#if defined __ARM_FP && !defined __clang__ && __GNUC__ >= 9
#pragma GCC target("general-regs-only")
#endif

#include "ocdprof_private.h"

_Static_assert(IS_CAPACITY(OCDPROF_ARCS), "OCDPROF_ARCS must be a power of two, from 2 to 65536");

USED volatile CallTable ocdprof_calls;
USED const Label ocdprof_calls_label = {"ocdcall", TABLE_VERSION, OCDPROF_ARCS, &ocdprof_calls};

/* Atomic instructions also hold in unprivileged code, under an NMI and across cores. */
#if defined __riscv_atomic || (defined __ARM_FEATURE_LDREX && __ARM_FEATURE_LDREX & 4)
#define HAS_ATOMICS

INLINE uint32_t increment(volatile uint32_t *counter)
{
    return __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

INLINE bool claim(volatile uintptr_t *word, uintptr_t value)
{
    uintptr_t unclaimed = 0;
    return __atomic_compare_exchange_n(word, &unclaimed, value, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

#else

INLINE uint32_t increment(volatile uint32_t *counter)
{
    uintptr_t interrupts = mask_interrupts();
    uint32_t count = ++*counter;
    restore_interrupts(interrupts);
    return count;
}

INLINE bool claim(volatile uintptr_t *word, uintptr_t value)
{
    uintptr_t interrupts = mask_interrupts();
    bool unclaimed = *word == 0;
    if (unclaimed)
        *word = value;
    restore_interrupts(interrupts);
    return unclaimed;
}

#endif

INLINE void count(volatile uint32_t *counter)
{
    if (increment(counter) == 0)
        ocdprof_calls.overflowed = true;
}

/* Callers and callees lie close together, so a plain sum would often be the same. */
#define CALLEE_SHIFT 9

INLINE uint32_t first_row(uintptr_t from, uintptr_t to)
{
    return FIRST_ROW(from + (to << CALLEE_SHIFT), OCDPROF_ARCS);
}

/* An interrupt that finds a row half filled takes another for the same arc. Readers add them. */
OCDPROF_EXEMPT __attribute__((noinline)) static void ocdprof_find_arc(uintptr_t from, uintptr_t to)
{
    keep_label(&ocdprof_calls_label);
    uint32_t row = first_row(from, to);
    for (uint32_t last = row + MOST_PROBES(OCDPROF_ARCS); row < last; row++) {
        volatile Arc *arc = &ocdprof_calls.arcs[row % OCDPROF_ARCS];
        if (arc->to == 0 && claim(&arc->to, to))
            arc->from = from;
        if (arc->to == to && arc->from == from) {
            count(&arc->counts[ocdprof_calls.epoch & 1]);
            return;
        }
    }
    count(&ocdprof_calls.dropped);
}

/* Whatever RAM holds, this stays within the table: it may run before the start-up code. */
void ocdprof_count_call(uintptr_t from, uintptr_t to);
OCDPROF_EXEMPT USED void ocdprof_count_call(uintptr_t from, uintptr_t to)
{
    if (ocdprof_calls.paused)
        return;
    volatile Arc *arc = &ocdprof_calls.arcs[first_row(from, to)];
    if (arc->to == to && arc->from == from)
        count(&arc->counts[ocdprof_calls.epoch & 1]);
    else
        ocdprof_find_arc(from, to);
}

#define HOOK(name)                                                                                 \
    void name(void);                                                                               \
    OCDPROF_EXEMPT USED __attribute__((naked)) void name(void)

#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define CFI(directive) ".cfi_" directive "\n"
#else
#define CFI(directive)
#endif

/* clang-format off */
#ifdef CORTEX_M

/* The callee has pushed its LR. That must be popped again, and its arguments kept. */
#define SAVE_ARGUMENTS                                                                             \
    CFI("def_cfa_offset 4")                                                                        \
    "push {r0-r3, lr}\n"                                                                           \
    CFI("def_cfa_offset 24") CFI("offset lr, -8")                                                  \
    "ldr r0, [sp, #20]\n"

#define RETURN_TO_IP CFI("def_cfa_offset 0") CFI("register lr, ip") "bx ip\n"

#if __ARM_ARCH_ISA_THUMB >= 2

HOOK(__gnu_mcount_nc)
{
    __asm__(SAVE_ARGUMENTS
            "mov r1, lr\n"
            "bl ocdprof_count_call\n"
            "pop {r0-r3, ip, lr}\n"
            RETURN_TO_IP);
}

#else

/* Thumb-1 has so few registers that C takes half as long again, so the usual case is done here. */
HOOK(__gnu_mcount_nc)
{
    __asm__(".syntax unified\n"
            SAVE_ARGUMENTS
            "mov r1, lr\n lsls r1, %[callee_shift]\n adds r1, r0\n"
            "ldr r2, =%c[factor]\n muls r1, r2, r1\n lsrs r1, %[hash_shift]\n"
            "ldr r2, =ocdprof_calls\n lsls r1, %[row_shift]\n adds r1, r2\n"

            "ldr r3, [r1, %[from]]\n cmp r3, r0\n bne 2f\n"
            "ldr r3, [r1, %[to]]\n cmp r3, lr\n bne 2f\n"
            "ldr r3, [r2, %[paused]]\n cmp r3, #0\n bne 3f\n"

            "ldr r3, [r2]\n lsls r3, #31\n lsrs r3, #29\n adds r1, r3\n" /* the epoch's bank */
#ifdef HAS_ATOMICS
            "1: ldrex r0, [r1, %[counts]]\n adds r0, #1\n strex r3, r0, [r1, %[counts]]\n"
            "cmp r3, #0\n bne 1b\n cmp r0, #0\n"
#else
            "mrs r3, primask\n cpsid i\n"
            "ldr r0, [r1, %[counts]]\n adds r0, #1\n str r0, [r1, %[counts]]\n"
            "msr primask, r3\n"
#endif
            "bne 3f\n"
            "movs r0, #1\n str r0, [r2, %[overflowed]]\n b 3f\n"

            "2: mov r1, lr\n"
            "bl ocdprof_count_call\n"

            "3: ldr r0, [sp, #16]\n mov ip, r0\n"
            "ldr r0, [sp, #20]\n mov lr, r0\n"
            "pop {r0-r3}\n"
            CFI("def_cfa_offset 8")
            "add sp, #8\n"
            RETURN_TO_IP
            ".ltorg"
            :
            : [callee_shift] "i"(CALLEE_SHIFT),
              [factor] "i"(HASH_FACTOR), [hash_shift] "i"(HASH_SHIFT(OCDPROF_ARCS)),
              [row_shift] "i"(__builtin_ctz(sizeof(Arc))),
              [paused] "i"(offsetof(CallTable, paused)),
              [overflowed] "i"(offsetof(CallTable, overflowed)),
              [from] "i"(offsetof(CallTable, arcs[0].from)),
              [to] "i"(offsetof(CallTable, arcs[0].to)),
              [counts] "i"(offsetof(CallTable, arcs[0].counts)));
}

#endif

/* Clang's is an ordinary call, from a callee whose frame pointer leads to its LR. */
HOOK(mcount)
{
    __asm__("push {r7, lr}\n"
            CFI("def_cfa_offset 8") CFI("offset lr, -4")
            "ldr r0, [r7, #4]\n"
            "mov r1, lr\n"
            "bl ocdprof_count_call\n"
            "pop {r7, pc}");
}

#else

/* An ordinary call. GCC passes the callee's return address; Clang leaves it in the frame. */
HOOK(_mcount)
{
    __asm__(
#if defined __clang__ && __riscv_xlen == 32
            "lw a0, -4(s0)\n"
#elif defined __clang__
            "ld a0, -8(s0)\n"
#endif
            "mv a1, ra\n"
            "tail ocdprof_count_call");
}

#endif
/* clang-format on */
