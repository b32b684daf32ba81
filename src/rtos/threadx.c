/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/threadx.h"

#include "symbol/variables.h"

AddressRange threadx_wait_loop(const Image *image)
{
    AddressRange loop;
    bool found = image_find_symbol(image, "__tx_ts_wait", &loop.start) &&
                 image_find_symbol(image, "__tx_ts_ready", &loop.end);
    return found ? loop : (AddressRange){0};
}

void threadx_mark_idle(Profile *profile, const Symbols *symbols)
{
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++) {
        AddressRange loop = threadx_wait_loop(images->pdata[i]);
        for (unsigned j = 0; j < profile->entries->len; j++) {
            /* Keys stay distinct, and this flag is no part of their hash. */
            SampleKey *key = &profile_entry_at(profile, j)->key;
            key->idle_task |= !key->task && key->depth > 0 && key->stack[0] >= loop.start &&
                              key->stack[0] < loop.end;
        }
    }
}
