/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kind of core the server has: by its description, by the ELF file, or by convention. */
#include "target/gdb_remote/remote.h"

#define FEATURE_PREFIX "org.gnu.gdb."
#define ALIAS_FEATURE "ocdprof.aliases"

typedef struct {
    const char *prefix; /* of GDB's name for it, or of its features' */
    const char *name;   /* as for an ELF file */
    Endian endian;      /* the usual one */

    /* The start of `g` without a description. All have the size of an address. "x0-30" is a run. */
    const char *feature, *registers;
} Architecture;

static const Architecture architectures[] = {
    {"aarch64", "aarch64", ENDIAN_LITTLE, "aarch64.core", "x0-30 sp pc"},
    {"arm", "arm", ENDIAN_LITTLE, "arm.core", "r0-12 sp lr pc"},
    {"avr", "avr", ENDIAN_LITTLE, NULL, NULL},
    {"i386:x86-64", "x86-64", ENDIAN_LITTLE, "i386.core",
     "rax rbx rcx rdx rsi rdi rbp rsp r8-15 pc"},
    {"i386", "x86", ENDIAN_LITTLE, "i386.core", "eax ecx edx ebx esp ebp esi edi pc"},
    {"m68k", "m68k", ENDIAN_BIG, "m68k.core", "d0-7 a0-5 fp sp ps pc"},
    {"mips", "mips", ENDIAN_BIG, "mips.cpu", "r0-31 status lo hi badvaddr cause pc"},
    {"msp430", "msp430", ENDIAN_LITTLE, NULL, NULL},
    {"power", "powerpc", ENDIAN_BIG, NULL, NULL},
    {"riscv", "riscv", ENDIAN_LITTLE, "riscv.cpu", "zero ra sp x3-31 pc"},
    {"s390", "s390", ENDIAN_BIG, "s390.core", "pswm pc"},
    {"xtensa", "xtensa", ENDIAN_LITTLE, "xtensa.core", "pc"},
};

static void assume_endian(Remote *remote, Endian endian)
{
    if (!remote->target.endian_given)
        remote->target.endian = endian;
    remote_forget_registers(remote);
}

static void name_architecture(Remote *remote, const char *name)
{
    Target *target = &remote->target;
    for (size_t i = 0; i < G_N_ELEMENTS(architectures) && !target->architecture; i++) {
        if (g_str_has_prefix(name, architectures[i].prefix)) {
            target->architecture = architectures[i].name;
            assume_endian(remote, architectures[i].endian);
        }
    }
}

/* Everything else knows the program counter as "pc". */
static void settle_pc(Target *target)
{
    static const char *const names[] = {"pc", "rip", "eip", "pswa"};
    const Register *pc = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !pc; i++)
        pc = target_find_register(target, names[i]);
    if (!pc)
        return;
    target->address_size = pc->bits > 32 ? 8 : 4;
    Register alias = {"pc", pc->bits, ALIAS_FEATURE, "code_ptr", pc->id};
    if (!target_find_register(target, "pc"))
        g_array_append_val(target->registers, alias);
}

void remote_learn_from_description(Remote *remote, const Description *description)
{
    Target *target = &remote->target;
    target->architecture = NULL;
    target->gdb_architecture = description->machine;
    g_array_set_size(target->registers, 0);
    g_array_set_size(remote->slots, 0);
    if (description->machine)
        name_architecture(remote, description->machine);
    for (unsigned i = 0; i < description->registers->len; i++) {
        DescribedRegister described = g_array_index(description->registers, DescribedRegister, i);
        if (g_str_has_prefix(described.reg.feature, FEATURE_PREFIX))
            name_architecture(remote, described.reg.feature + strlen(FEATURE_PREFIX));
        remote_add_register(remote, described.reg, described.slot);
    }
    settle_pc(target);
}

static void add_plain_register(Remote *remote, const char *feature, const char *name)
{
    unsigned size = remote->target.address_size, number = remote->slots->len;
    remote_add_register(remote, (Register){g_intern_string(name), 8 * size, feature, "int", 0},
                        (Slot){number, (size_t)number * size, size});
}

static void add_usual_registers(Remote *remote, const Architecture *architecture)
{
    g_autofree char *full_name = g_strconcat(FEATURE_PREFIX, architecture->feature, NULL);
    const char *feature = g_intern_string(full_name);
    g_auto(GStrv) words = g_strsplit(architecture->registers, " ", -1);
    for (char **word = words; *word; word++) {
        const char *dash = strchr(*word, '-');
        if (!dash) {
            add_plain_register(remote, feature, *word);
            continue;
        }
        unsigned last = g_ascii_strtoull(dash + 1, NULL, 10);
        for (unsigned number = g_ascii_strtoull(*word + 1, NULL, 10); number <= last; number++) {
            g_autofree char *name = g_strdup_printf("%c%u", **word, number);
            add_plain_register(remote, feature, name);
        }
    }
}

void remote_learn_from_program(Target *target, const char *architecture, unsigned address_size,
                               Endian endian)
{
    Remote *remote = remote_of(target);
    if (!target->architecture)
        target->architecture = architecture;
    if (!g_str_equal(target->architecture, architecture))
        return;
    assume_endian(remote, endian);
    for (size_t i = 0; i < G_N_ELEMENTS(architectures) && target->registers->len == 0; i++) {
        if (g_str_equal(architectures[i].name, architecture) && architectures[i].registers) {
            target->address_size = address_size;
            add_usual_registers(remote, &architectures[i]);
        }
    }
}
