/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works for 25 % of each millisecond in a handler, and sleeps on leaving it: there is no WFI. */
#include "burn.h"

#define SCR_SLEEPONEXIT 2U

void systick_handler(void)
{
    burn(CORE_HERTZ / 1000 / 4);
}

int main(void)
{
    SCB_SCR = SCR_SLEEPONEXIT;
    systick_start(1000);
    for (;;) {
    }
}
