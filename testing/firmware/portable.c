/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For QEMU's machines, without start-up code: heavy takes three times as long as light. */
#define DISTINCT __attribute__((noinline))

volatile unsigned counter, rounds;
volatile unsigned long ticks; /* of AArch64's virtual counter, which QEMU stops with the core */
_Alignas(16) char stack[1024];

#if defined __ARM_FEATURE_PAC_DEFAULT
__asm__(".globl _start\n_start: mrs x0, sctlr_el1\norr x0, x0, 1 << 31\nmsr sctlr_el1, x0\nisb\n"
        "adr x0, stack + 1024\nmov sp, x0\nbl main");
#elif defined __aarch64__
__asm__(".globl _start\n_start: adr x0, stack + 1024\nmov sp, x0\nbl main");
#else
__asm__(".globl _start\n_start: la sp, stack + 1024\ncall main");
#endif

DISTINCT void heavy(void)
{
    for (counter = 3000; counter != 0; counter--) {
    }
}

DISTINCT void light(void)
{
    for (counter = 1000; counter != 0; counter--) {
    }
}

int main(void)
{
    for (;;) {
        heavy();
        light();
        rounds++;
#if defined __aarch64__
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    }
}
