/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All the time goes to one instruction. */
#include "demo/board.h"

DISTINCT _Noreturn void spin(void)
{
    for (;;) {
    }
}

int main(void)
{
    spin();
}
