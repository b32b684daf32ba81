/* SPDX-License-Identifier: MIT */
/* _mcleanup(): gmon.out by semihosting, if anyone is there to serve it. */
#include "ocdprof_private.h"

#ifdef CORTEX_M

#define SCB_VTOR REGISTER(0xE000ED08)
#define SCB_HFSR REGISTER(0xE000ED2C)
#define SCB_ID_PFR1 REGISTER(0xE000ED44)
#define DHCSR REGISTER(0xE000EDF0)

#define HFSR_DEBUGEVT (1U << 31)
#define HFSR_FORCED (1U << 30)
#define PFR1_SECURITY 0xF0U
#define DHCSR_C_DEBUGEN 1U
#define CONTROL_NPRIV 1U
#define TT_SECURE (1U << 22)

#define IS_MAINLINE (__ARM_ARCH_ISA_THUMB >= 2)

enum {
    NMI = 2,
    HARD_FAULT = 3,
};

enum {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITE0 = 0x04,
    SYS_WRITE = 0x05,
    SYS_ERRNO = 0x13,
    MODE_WRITE_BINARY = 5,
};

volatile bool ocdprof_debugger_attached;

static volatile bool unanswered;
static void (*volatile firmware_nmi_handler)(void);

OCDPROF_EXEMPT static int32_t semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return (int32_t)r0;
}

void ocdprof_skip_breakpoint(uint32_t exc_return, uint32_t sp);
OCDPROF_EXEMPT USED void ocdprof_skip_breakpoint(uint32_t exc_return, uint32_t sp)
{
    exception_frame(exc_return, sp)->pc += 2;
    unanswered = true;
#if IS_MAINLINE
    SCB_HFSR = HFSR_DEBUGEVT | HFSR_FORCED;
#endif
}

OCDPROF_EXEMPT __attribute__((naked)) static void catch_hard_fault(void)
{
    __asm__("mov r0, lr\n mov r1, sp\n push {r0, lr}\n bl ocdprof_skip_breakpoint\n pop {r0, pc}");
}

OCDPROF_EXEMPT static void forward_nmi(void)
{
    firmware_nmi_handler();
}

/* Elsewhere it would lock the core up, or go to the secure firmware. */
OCDPROF_EXEMPT static bool can_catch_hard_fault(void)
{
    uint32_t exception = SPECIAL_REGISTER(ipsr);
    if (exception == NMI || exception == HARD_FAULT)
        return false;
#if IS_MAINLINE
    if (SPECIAL_REGISTER(faultmask))
        return false;
#endif
#if __ARM_ARCH >= 8
    uint32_t attributes;
    __asm__("tt %0, %1" : "=r"(attributes) : "r"(&unanswered));
    return attributes & TT_SECURE || (IS_MAINLINE && !(SCB_ID_PFR1 & PFR1_SECURITY));
#else
    return true;
#endif
}

OCDPROF_EXEMPT static void use_vectors(uint32_t address)
{
    SCB_VTOR = address;
    __asm__ volatile("dsb\n isb" : : : "memory");
}

/* An emulator serves BKPT without showing in DHCSR. The only way to find out is to try. */
OCDPROF_EXEMPT static bool trial_is_answered(void)
{
    __attribute__((aligned(256))) static void (*const vectors[])(void) = {
        [NMI] = forward_nmi, [HARD_FAULT] = catch_hard_fault};

    uintptr_t interrupts = mask_interrupts();
    uint32_t firmware_vectors = SCB_VTOR;
    firmware_nmi_handler = (void (*)(void))REGISTER(firmware_vectors + NMI * sizeof *vectors);
    use_vectors((uint32_t)vectors);
    unanswered = SCB_VTOR != (uint32_t)vectors; /* ARMv6-M may have no VTOR */
    if (!unanswered)
        semihost(SYS_ERRNO, NULL);
    use_vectors(firmware_vectors);
    restore_interrupts(interrupts);
    return !unanswered;
}

OCDPROF_EXEMPT static bool is_served(void)
{
    if (ocdprof_debugger_attached)
        return true;
    bool privileged = SPECIAL_REGISTER(ipsr) || !(SPECIAL_REGISTER(control) & CONTROL_NPRIV);
    return privileged &&
           (DHCSR & DHCSR_C_DEBUGEN || (can_catch_hard_fault() && trial_is_answered()));
}

OCDPROF_EXEMPT static bool write_file(void *handle, const void *bytes, size_t size)
{
    const uintptr_t arguments[] = {(uintptr_t)handle, (uintptr_t)bytes, size};
    return semihost(SYS_WRITE, arguments) == 0;
}

OCDPROF_EXEMPT static unsigned save(void)
{
    static const char name[] = "gmon.out";
    static const struct {
        const char *name;
        uint32_t mode, length;
    } arguments = {name, MODE_WRITE_BINARY, sizeof name - 1};

    int32_t handle = semihost(SYS_OPEN, &arguments);
    if (handle == -1)
        return OCDPROF_WRITE_FAILED;
    unsigned flaws = ocdprof_write_gmon(write_file, (void *)handle);
    return semihost(SYS_CLOSE, &handle) == 0 ? flaws : flaws | OCDPROF_WRITE_FAILED;
}

OCDPROF_EXEMPT void _mcleanup(void)
{
    /* In the order of the flags. */
    static const char *const warnings[] = {
        "gmon.out: cannot write it\n",
        "gmon.out: calls were dropped; raise OCDPROF_ARCS\n",
        "gmon.out: a count has overflowed\n",
        "gmon.out: samples outside monstartup()'s range are left out\n",
        "gmon.out: no seconds without ocdprof_describe_timer()\n",
    };

    moncontrol(0);
    unsigned flaws = is_served() ? save() : 0;
    for (size_t i = 0; i < sizeof warnings / sizeof *warnings; i++) {
        if (flaws & 1U << i)
            semihost(SYS_WRITE0, warnings[i]);
    }
}

#endif
