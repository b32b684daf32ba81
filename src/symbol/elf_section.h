/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds sections and symbols with libelf. */
#pragma once

#include <gelf.h>
#include <glib.h>

static inline const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "unnamed section";
}

/* For "debug_line", .debug_line or .zdebug_line, if it has contents; else NULL. */
static inline Elf_Scn *elf_find_debug_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && header->sh_size > 0 &&
            g_str_has_suffix(elf_section_name(elf, header), name))
            return section;
    return NULL;
}

/* Its contents, which libdw unpacks in place when it opens the file. */
static inline Elf_Data *elf_debug_section(Elf *elf, const char *name)
{
    GElf_Shdr header;
    return elf_getdata(elf_find_debug_section(elf, name, &header), NULL);
}

/* NULL in a stripped file. */
static inline Elf_Scn *elf_symbol_table(Elf *elf, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == SHT_SYMTAB)
            return section;
    return NULL;
}
