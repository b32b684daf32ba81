/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "unwind/table.h"

#include "symbol/elf_section.h"
#include "unwind/exidx.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

struct UnwindTable {
    const Image *image;
    Dwarf *dwarf;
    Dwarf_CFI *debug_frame; /* belongs to `dwarf`; any of the three may be NULL */
    Dwarf_CFI *eh_frame;
    GArray *exidx;
};

/*
 * --gc-sections leaves the entries of discarded functions at address 0. Where flash starts there,
 * libdw would take them for those of the code that they overlap. So our copy gives them no length.
 */
static void empty_discarded_entries(const Image *image)
{
    Elf_Data *data = elf_debug_section(image->debug_elf, "debug_frame");
    const unsigned char *ident = (const unsigned char *)elf_getident(image->elf, NULL);
    const Function *at_zero = image_function(image, image->offset);
    unsigned size = image->address_size;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0;
         data && dwarf_next_cfi(ident, data, false, offset, &offset, &entry) == 0;) {
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 2 * (ptrdiff_t)size)
            continue;
        uint8_t *start = (uint8_t *)entry.fde.start, *length = start + size;
        if (load_uint(start, size, image->endian) == 0 &&
            !(at_zero && at_zero->size == load_uint(length, size, image->endian)))
            memset(length, 0, size);
    }
}

UnwindTable *unwind_table_open(const Image *image)
{
    UnwindTable *table = g_new(UnwindTable, 1);
    *table = (UnwindTable){.image = image,
                           .dwarf = dwarf_begin_elf(image->debug_elf, DWARF_C_READ, NULL),
                           .eh_frame = dwarf_getcfi_elf(image->elf),
                           .exidx = exidx_read(image)};
    table->debug_frame = dwarf_getcfi(table->dwarf);
    if (table->debug_frame)
        empty_discarded_entries(image);
    return table;
}

void unwind_table_free(UnwindTable *table)
{
    g_array_unref(table->exidx);
    dwarf_cfi_end(table->eh_frame);
    dwarf_end(table->dwarf);
    g_free(table);
}

/* libdw hands every rule over as an expression. Compilers for these cores need no other kinds. */
static Rule read_rule(Dwarf_Frame *row, unsigned number)
{
    Dwarf_Op storage[3], *ops;
    size_t count;
    if (dwarf_frame_register(row, (int)number, storage, &ops, &count) != 0)
        return (Rule){RULE_UNSUPPORTED, 0};
    if (count == 0)
        return (Rule){ops ? RULE_UNDEFINED : RULE_SAME, 0};
    if (count == 1 && ops[0].atom == DW_OP_regx && ops[0].number < GENERAL_REGISTERS)
        return (Rule){RULE_IN_REGISTER, (int64_t)ops[0].number};
    if (count == 1 && ops[0].atom == DW_OP_call_frame_cfa)
        return (Rule){RULE_SAVED, 0};
    if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
        return (Rule){RULE_SAVED, (int64_t)ops[1].number};
    return (Rule){RULE_UNSUPPORTED, 0};
}

static bool read_row(Dwarf_CFI *cfi, uint64_t address, FrameRules *frame)
{
    Dwarf_Frame *row;
    if (dwarf_cfi_addrframe(cfi, address, &row) != 0)
        return false;
    Dwarf_Op *cfa;
    size_t count;
    frame->return_register = dwarf_frame_info(row, NULL, NULL, NULL);
    bool usable = frame->return_register < GENERAL_REGISTERS &&
                  dwarf_frame_cfa(row, &cfa, &count) == 0 && count == 1 &&
                  cfa->atom == DW_OP_bregx && cfa->number < GENERAL_REGISTERS;
    if (usable) {
        frame->cfa_register = cfa->number;
        frame->cfa_offset = (int64_t)cfa->number2;
        for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
            frame->rules[number] = read_rule(row, number);
    }
    free(row);
    return usable;
}

bool unwind_table_find(UnwindTable *table, uint64_t address, FrameRules *frame)
{
    address -= table->image->offset;
    return read_row(table->debug_frame, address, frame) ||
           read_row(table->eh_frame, address, frame);
}

bool unwind_table_find_at_call(UnwindTable *table, uint64_t address, FrameRules *frame)
{
    return unwind_table_find(table, address, frame) ||
           exidx_find(table->image, table->exidx, address - table->image->offset, frame);
}
