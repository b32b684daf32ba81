/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kind of core the server has: by its description, by the ELF file, or by convention. */
#include "target/gdb_remote/remote.h"

#define FEATURE_PREFIX "org.gnu.gdb."
#define ALIAS_FEATURE "ocdprof.aliases"

static void assume_endian(Remote *remote, Endian endian)
{
    if (!remote->target.endian_given)
        remote->target.endian = endian;
    remote_forget_registers(remote);
}

static void name_architecture(Remote *remote, const char *name)
{
    Target *target = &remote->target;
    if (target->arch)
        return;
    target->arch = arch_by_gdb_name(name);
    if (target->arch)
        assume_endian(remote, target->arch->endian);
}

/* Everything else knows the program counter as "pc". */
static void alias_pc(Target *target)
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
    target->arch = NULL;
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
    if (target->arch == &arch_arm && target_find_register(target, "xpsr"))
        target->arch = &arch_cortex_m;
    alias_pc(target);
}

static void add_plain_register(Remote *remote, const char *feature, const char *name)
{
    unsigned size = remote->target.address_size, number = remote->slots->len;
    remote_add_register(remote, (Register){g_intern_string(name), 8 * size, feature, "int", 0},
                        (Slot){number, (size_t)number * size, size});
}

static void add_usual_registers(Remote *remote, const Arch *arch)
{
    g_autofree char *full_name = g_strconcat(FEATURE_PREFIX, arch->gdb.feature, NULL);
    const char *feature = g_intern_string(full_name);
    g_auto(GStrv) words = g_strsplit(arch->gdb.registers, " ", -1);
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

void remote_learn_from_program(Target *target, const Arch *arch, unsigned address_size,
                               Endian endian)
{
    Remote *remote = remote_of(target);
    if (!target->arch)
        target->arch = arch;
    if (!arch_same(target->arch, arch))
        return;
    assume_endian(remote, endian);
    if (target->registers->len == 0 && arch->gdb.registers) {
        target->address_size = address_size;
        add_usual_registers(remote, arch);
    }
}
