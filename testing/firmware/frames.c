/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has the names and addresses of the manual's examples, and a boot long enough to sample. */
#include <stdint.h>

static volatile uint8_t screen[64 * 1024];

__attribute__((noinline, aligned(0x400))) static void frame_begin(void)
{
    screen[0] = 0;
}

__attribute__((noinline)) static void frame_end(void)
{
    screen[0] = 1;
}

int main(void)
{
    for (;;) {
        frame_begin();
        for (unsigned i = 1; i < sizeof screen; i++)
            screen[i] = i;
        frame_end();
    }
}
