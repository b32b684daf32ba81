/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts of each architecture, one row for each. Rows are constant, so compare their pointers.
 */
#pragma once

#include "arch/decode.h"
#include "base/bytes.h"

/* DWARF numbers the general registers of every architecture here from 0. */
#define GENERAL_REGISTERS 32

/* The other registers that an unwinder may ask for. */
enum {
    UNWIND_STATUS = GENERAL_REGISTERS, /* xPSR, CPSR or mstatus */
    UNWIND_PROCESS_STACK,              /* a Cortex-M's PSP */
    UNWIND_TRAP_ADDRESS,               /* mepc */
    UNWIND_REGISTERS
};

#define CPSR_THUMB (1u << 5)

typedef struct {
    unsigned sp, link;                   /* DWARF numbers */
    char prefix;                         /* 'r' if the general registers are r0, r1, ... */
    const char *names[UNWIND_REGISTERS]; /* their other names, separated by spaces */
} UnwindRegisters;

/* An instruction as it lies in memory. Code is little-endian even where data is not. */
typedef struct {
    uint32_t opcode;
    unsigned size; /* 0 ends a list */
} Encoding;

typedef struct {
    Encoding trap;
    bool thumb;      /* the core's state at the trap, where it has two */
    Encoding marker; /* the instruction before, where the trap has other uses too */
} SemihostingTrap;

/* The bit of a status register that keeps interrupts out. The core masks them when it takes one. */
typedef struct {
    const char *status_register; /* NULL if there is none, as on a Cortex-M */
    uint64_t bit, masked;        /* the bit, and its value while they are masked */
} InterruptMask;

typedef struct {
    const char *name; /* in profiles and messages; the two Arm rows share one */
    unsigned elf_machines[2];
    Endian endian;      /* the usual one */
    bool m_profile;     /* Cortex-M: only Thumb code, and exception frames pushed by hardware */
    uint64_t thumb_bit; /* set in a pointer to Thumb code; 0 off 32-bit Arm */

    /* Bytes that a breakpoint takes: on any instruction, or 0 if that depends on the instruction.
     */
    unsigned breakpoint_length;

    InterruptMask interrupt_mask;

    /* These are NULL where ocdprof does not know the instructions. */
    Decoder decode;        /* finds calls and returns; Thumb code needs decode_thumb() instead */
    const Encoding *waits; /* WFI and WFE */
    const UnwindRegisters *unwind;
    const char *const *objdumps; /* programs that disassemble it, best first; NULL-terminated */
    const char *branch_pattern;  /* matches their text for jumps and returns, but not for calls */

    struct {
        const SemihostingTrap *traps;   /* NULL without semihosting */
        const char *operation_register; /* gets the result too */
        const char *parameter_register;
    } semihosting;

    struct {
        const char *prefix; /* of GDB's name for the architecture, and of its features' names */
        /*
         * The start of the reply to `g` from a server without a description, or NULL. Each register
         * has the size of an address. "x0-30" is a run.
         */
        const char *feature, *registers;
    } gdb;
} Arch;

/* An ELF file, a profile or GDB's name gives arch_arm for all of 32-bit Arm. Only a core's
 * registers tell a Cortex-M. */
extern const Arch arch_arm, arch_cortex_m, arch_aarch64, arch_riscv;

/* Never NULL: other machines share a row that has only a name. */
const Arch *arch_by_elf_machine(unsigned machine);

/* NULL if no row matches. */
const Arch *arch_by_name(const char *name);
const Arch *arch_by_gdb_name(const char *name);

/* Whether the two run the same kind of ELF file. Either may be NULL. */
bool arch_same(const Arch *a, const Arch *b);

/* "unknown" for NULL. */
const char *arch_name(const Arch *arch);
