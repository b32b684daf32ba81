/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Empty tables of two rows, as in version 1 of the runtime. Every release must read them. */
#include "burn.h"

uint32_t ocdprof_calls[(16 + 2 * (2 * sizeof(void *) + 8)) / 4];
uint32_t ocdprof_timing[(24 + 2 * 2 * 48) / 4];

typedef struct {
    char magic[8];
    uint32_t version, capacity;
    void *table;
} Label;

const Label ocdprof_calls_label = {"ocdcall", 1, 2, ocdprof_calls};
const Label ocdprof_timing_label = {"ocdtime", 1, 2, ocdprof_timing};

DISTINCT void callee(void)
{
    burn(100);
}

int main(void)
{
    for (;;)
        callee();
}
