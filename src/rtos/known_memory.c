/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/known_memory.h"

#include "symbol/image.h"
#include "target/type.h"

bool known_memory_has(const KnownMemory *memory, uint64_t address)
{
    uint64_t page = address - address % RAM_PAGE;
    if (address >= memory->named.start && page < memory->named.end)
        return true;
    if (memory->target->type->is_memory)
        return !target_may_be_device(memory->target, address);
    const GPtrArray *images = symbols_images(memory->symbols);
    for (unsigned i = 0; i < images->len; i++) {
        if (image_has_ram(images->pdata[i], page, RAM_PAGE))
            return true;
    }
    return false;
}
