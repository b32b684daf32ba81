/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stacks that are eight deep, counting reset_handler() and main(), with frames of ordinary size. */
#include "burn.h"

#define LEVEL(name, body)                                                                          \
    DISTINCT uint32_t name(uint32_t value)                                                         \
    {                                                                                              \
        volatile uint32_t locals[3] = {value};                                                     \
        body;                                                                                      \
        return locals[0] + value;                                                                  \
    }

LEVEL(light, burn(1000))
LEVEL(heavy, burn(3000))
LEVEL(fifth, light(value); heavy(value))
LEVEL(fourth, fifth(value))
LEVEL(third, fourth(value))
LEVEL(second, third(value))
LEVEL(first, second(value))

int main(void)
{
    for (uint32_t turn = 0;; turn++)
        first(turn);
}
