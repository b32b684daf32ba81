/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Uses the trace units itself: it times its work by CYCCNT, and prints through the ITM. */
#include "burn.h"

#define WORD(address) (*(volatile uint32_t *)(address))
#define DEMCR WORD(0xE000EDFC)
#define DWT_CTRL WORD(0xE0001000)
#define DWT_CYCCNT WORD(0xE0001004)
#define ITM_PORT WORD(0xE0000000)
#define ITM_TER WORD(0xE0000E00)
#define ITM_LAR WORD(0xE0000FB0)

/* Of rounds that took another time than the one before. */
volatile uint32_t uneven;

DISTINCT uint32_t timed(void)
{
    uint32_t start = DWT_CYCCNT;
    burn(3000);
    return DWT_CYCCNT - start;
}

DISTINCT void print(void)
{
    ITM_PORT = 0x17171717; /* the header of a PC sample */
    burn(1000);
}

int main(void)
{
    DEMCR |= 1 << 24;
    DWT_CYCCNT = 0;
    DWT_CTRL |= 1;
    ITM_LAR = 0xC5ACCE55;
    ITM_TER = 1;
    for (uint32_t last = timed();;) {
        uint32_t time = timed();
        uneven += time != last;
        last = time;
        print();
    }
}
