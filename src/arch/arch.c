/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "arch/arch.h"

#include <elf.h>

#define CPSR_I (1u << 7)
#define MSTATUS_MIE (1u << 3)

static const Encoding arm_waits[] = {
    {0xBF30, 2},     /* Thumb WFI */
    {0xBF20, 2},     /* Thumb WFE */
    {0x8003F3AF, 4}, /* Thumb WFI.W */
    {0x8002F3AF, 4}, /* Thumb WFE.W */
    {0xE320F003, 4}, /* A32 WFI */
    {0xE320F002, 4}, /* A32 WFE */
    {0},
};

static const UnwindRegisters arm_registers = {
    ARM_SP,
    ARM_LR,
    'r',
    {[ARM_SP] = "sp",
     [ARM_LR] = "lr",
     [UNWIND_STATUS] = "xpsr cpsr",
     [UNWIND_PROCESS_STACK] = "psp"},
};

const Arch arch_arm = {
    .name = "arm",
    .elf_machines = {EM_ARM},
    .endian = ENDIAN_LITTLE,
    .thumb_bit = 1,
    .interrupt_mask = {"cpsr", CPSR_I, CPSR_I},
    .decode = decode_a32,
    .waits = arm_waits,
    .unwind = &arm_registers,
    .objdumps = (const char *const[]){"arm-none-eabi-objdump", "arm-zephyr-eabi-objdump",
                                      "arm-linux-gnueabihf-objdump", "llvm-objdump", NULL},
    .branch_pattern = "^(b|bx|bxns)(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al)?"
                      "(\\.[nw])? "
                      "|^(cbn?z|tb[bh]|le|letp|wls|wlstp|eret)\\b"
                      "|^(pop|ldm)[^{]*\\{[^}]*pc\\}"
                      "|^(ldr|mov|add|sub)\\S* +pc,",
    .semihosting = {(const SemihostingTrap[]){
                        {{0xDFAB, 2}, .thumb = true},      /* SVC 0xAB */
                        {{0xBEAB, 2}, .thumb = true},      /* BKPT 0xAB */
                        {{0xEF123456, 4}, .thumb = false}, /* SVC 0x123456 */
                        {},
                    },
                    "r0", "r1"},
    .gdb = {"arm", "arm.core", "r0-12 sp lr pc"},
};

const Arch arch_cortex_m = {
    .name = "arm",
    .elf_machines = {EM_ARM},
    .endian = ENDIAN_LITTLE,
    .m_profile = true,
    .thumb_bit = 1,
    .breakpoint_length = 2,
    .decode = decode_thumb,
    .waits = arm_waits,
    .unwind = &arm_registers,
    .semihosting = {(const SemihostingTrap[]){{.trap = {0xBEAB, 2}} /* BKPT 0xAB */, {}}, "r0",
                    "r1"},
};

const Arch arch_aarch64 = {
    .name = "aarch64",
    .elf_machines = {EM_AARCH64},
    .endian = ENDIAN_LITTLE,
    .breakpoint_length = 4,
    .interrupt_mask = {"cpsr", CPSR_I, CPSR_I},
    .decode = decode_a64,
    .waits = (const Encoding[]){{0xD503207F, 4} /* WFI */, {0xD503205F, 4} /* WFE */, {0}},
    .unwind =
        &(const UnwindRegisters){
            A64_SP, A64_LR, 'x', {[A64_FP] = "fp", [A64_LR] = "lr", [A64_SP] = "sp"}},
    .objdumps = (const char *const[]){"aarch64-none-elf-objdump", "aarch64-zephyr-elf-objdump",
                                      "aarch64-linux-gnu-objdump", "llvm-objdump", NULL},
    .branch_pattern = "^(b|bc|br|bra[ab]z?|[ct]bn?z|e?ret(a[ab])?)\\b",
    .semihosting = {(const SemihostingTrap[]){{.trap = {0xD45E0000, 4}} /* HLT 0xF000 */, {}}, "x0",
                    "x1"},
    .gdb = {"aarch64", "aarch64.core", "x0-30 sp pc"},
};

static const UnwindRegisters riscv_registers = {
    RISCV_SP,
    RISCV_RA,
    'x',
    {
        [RISCV_RA] = "ra",
        [RISCV_SP] = "sp",
        [RISCV_T0] = "t0",
        [8] = "fp s0",
        [9] = "s1",
        [UNWIND_STATUS] = "mstatus",
        [UNWIND_TRAP_ADDRESS] = "mepc",
    },
};

const Arch arch_riscv = {
    .name = "riscv",
    .elf_machines = {EM_RISCV},
    .endian = ENDIAN_LITTLE,
    .interrupt_mask = {"mstatus", MSTATUS_MIE, 0},
    .decode = decode_riscv,
    .waits = (const Encoding[]){{0x10500073, 4} /* WFI */, {0}},
    .unwind = &riscv_registers,
    .objdumps = (const char *const[]){"riscv64-unknown-elf-objdump", "riscv32-unknown-elf-objdump",
                                      "riscv-none-elf-objdump", "riscv64-zephyr-elf-objdump",
                                      "riscv32-esp-elf-objdump", "riscv64-linux-gnu-objdump",
                                      "llvm-objdump", NULL},
    .branch_pattern = "^(c\\.)?(b(eq|ne|lt|le|gt|ge)[uz]?|jr?|[ms]?ret)\\b|^cm\\.popret",
    /* EBREAK after SLLI zero, zero, 31 */
    .semihosting = {(const SemihostingTrap[]){{{0x00100073, 4}, .marker = {0x01F01013, 4}}, {}},
                    "a0", "a1"},
    .gdb = {"riscv", "riscv.cpu", "zero ra sp x3-31 pc"},
};

static const Arch *const rows[] = {
    &arch_arm,
    &arch_aarch64,
    &arch_riscv,
    &(const Arch){"avr", {EM_AVR}, ENDIAN_LITTLE, .gdb = {"avr"}},
    &(const Arch){
        "m68k", {EM_68K}, ENDIAN_BIG, .gdb = {"m68k", "m68k.core", "d0-7 a0-5 fp sp ps pc"}},
    &(const Arch){"mips",
                  {EM_MIPS},
                  ENDIAN_BIG,
                  .gdb = {"mips", "mips.cpu", "r0-31 status lo hi badvaddr cause pc"}},
    &(const Arch){"msp430", {EM_MSP430}, ENDIAN_LITTLE, .gdb = {"msp430"}},
    &(const Arch){"powerpc", {EM_PPC, EM_PPC64}, ENDIAN_BIG, .gdb = {"power"}},
    &(const Arch){"s390", {EM_S390}, ENDIAN_BIG, .gdb = {"s390", "s390.core", "pswm pc"}},
    /* Before x86, whose prefix matches it too. */
    &(const Arch){"x86-64",
                  {EM_X86_64},
                  ENDIAN_LITTLE,
                  .gdb = {"i386:x86-64", "i386.core", "rax rbx rcx rdx rsi rdi rbp rsp r8-15 pc"}},
    &(const Arch){"x86",
                  {EM_386},
                  ENDIAN_LITTLE,
                  .gdb = {"i386", "i386.core", "eax ecx edx ebx esp ebp esi edi pc"}},
    &(const Arch){"xtensa", {EM_XTENSA}, ENDIAN_LITTLE, .gdb = {"xtensa", "xtensa.core", "pc"}},
    NULL,
};

const Arch *arch_by_elf_machine(unsigned machine)
{
    static const Arch unknown = {.name = "an unknown machine"};
    for (const Arch *const *row = rows; *row && machine != EM_NONE; row++)
        if ((*row)->elf_machines[0] == machine || (*row)->elf_machines[1] == machine)
            return *row;
    return &unknown;
}

const Arch *arch_by_name(const char *name)
{
    const Arch *const *row = rows;
    while (*row && g_strcmp0(name, (*row)->name) != 0)
        row++;
    return *row;
}

const Arch *arch_by_gdb_name(const char *name)
{
    const Arch *const *row = rows;
    while (*row && !g_str_has_prefix(name, (*row)->gdb.prefix))
        row++;
    return *row;
}

bool arch_same(const Arch *a, const Arch *b)
{
    return a && b && a->elf_machines[0] == b->elf_machines[0];
}

const char *arch_name(const Arch *arch)
{
    return arch ? arch->name : "unknown";
}
