/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From reset to main() on Cortex-A and Cortex-R. The core's number is main()'s argument. */

#ifdef __aarch64__
#define ENABLE_FPU "mov x1, #3 << 20\n msr cpacr_el1, x1\n isb\n"
#define START ENABLE_FPU "adr x1, stack_top\n mov sp, x1\n b main"
#else
/* The third vector is a kernel with one system call, which adds one. main() runs in System mode. */
#define START                                                                                      \
    ".arm\n b 1f\n b .\n add r0, r0, #1\n movs pc, lr\n"                                           \
    "1: cps #0x1F\n ldr sp, =stack_top\n ldr pc, =main"
#endif

__asm__(".section .start, \"ax\"\n"
        ".globl start\n"
        ".type start, %function\n"
        "start: " START "\n"
        ".size start, . - start\n");
