/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Core 0 rewrites a function in RAM that core 1 keeps calling. */
#include "second_core.h"

enum {
    MOVS_R0 = 0x2000,
    BX_LR = 0x4770,
    THUMB_BIT = 1,
};

static volatile uint16_t code[] = {MOVS_R0 | 1, BX_LR};
volatile uint32_t answer;

void second_main(void)
{
    for (;;)
        answer = ((uint32_t (*)(void))((uintptr_t)code | THUMB_BIT))();
}

int main(void)
{
    launch_second_core();
    while (answer != 1) {
    }
    code[0] = MOVS_R0 | 2;
    return 0;
}
