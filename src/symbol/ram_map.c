/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/ram_map.h"

#include "symbol/elf_section.h"
#include "symbol/sorted.h"

#include <string.h>

/* Addresses in different blocks of this size are not taken to be of one memory. */
#define LARGEST_RAM (UINT64_C(1) << 28)

/* As linker scripts have them: _estack, __StackTop, __heap_end, but not __stack_size. */
static bool names_a_bound(const char *name)
{
    g_autofree char *word = g_ascii_strdown(name, -1);
    return (strstr(word, "stack") || strstr(word, "heap")) && !strstr(word, "size") &&
           !strstr(word, "len");
}

/* Extends the nearest section below `bound` up to it. */
static void reach(GArray *ram, uint64_t bound)
{
    RamStretch *below = (RamStretch *)LAST_AT_OR_BELOW(ram, RamStretch, bound - 1);
    if (below && below->address / LARGEST_RAM == (bound - 1) / LARGEST_RAM)
        below->size = MAX(below->size, bound - below->address);
}

static void read_bounds(Image *image, Elf_Scn *table, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(image->debug_elf, header->sh_link, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE && symbol.st_shndx != SHN_UNDEF && name &&
            names_a_bound(name))
            reach(image->ram, symbol.st_value + image->offset);
    }
}

static int compare_stretches(const void *a, const void *b)
{
    return COMPARE(((const RamStretch *)a)->address, ((const RamStretch *)b)->address);
}

void read_ram_map(Image *image)
{
    GElf_Shdr header = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (gelf_getshdr(section, &header) &&
            (header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) == (SHF_ALLOC | SHF_WRITE))
            g_array_append_vals(image->ram,
                                &(RamStretch){header.sh_addr + image->offset, header.sh_size}, 1);
    }
    g_array_sort(image->ram, compare_stretches);
    read_bounds(image, elf_symbol_table(image->debug_elf, &header), &header);
}
