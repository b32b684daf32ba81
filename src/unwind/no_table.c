/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the place of table.c in a build without libdw. */
#include "unwind/table.h"

UnwindTable *unwind_table_open(G_GNUC_UNUSED const Image *image)
{
    return NULL;
}

void unwind_table_free(G_GNUC_UNUSED UnwindTable *table)
{
}

bool unwind_table_find(G_GNUC_UNUSED UnwindTable *table, G_GNUC_UNUSED uint64_t address,
                       G_GNUC_UNUSED FrameRules *frame)
{
    return false;
}

bool unwind_table_find_at_call(UnwindTable *table, uint64_t address, FrameRules *frame)
{
    return unwind_table_find(table, address, frame);
}
