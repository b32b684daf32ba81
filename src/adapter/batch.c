/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/batch.h"

Batch *batch_new(void)
{
    Batch *batch = g_new0(Batch, 1);
    batch->accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    batch->words = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return batch;
}

void batch_free(Batch *batch)
{
    if (!batch)
        return;
    g_array_unref(batch->accesses);
    g_array_unref(batch->words);
    g_free(batch);
}

size_t batch_add(Batch *batch, Access access)
{
    size_t first_word = batch->reads;
    g_array_append_val(batch->accesses, access);
    if (access_yields_words(&access))
        batch->reads += access.count;
    return first_word;
}

size_t batch_read(Batch *batch, uint64_t address)
{
    return batch_repeat(batch, ACCESS_READ, address, 1);
}

size_t batch_repeat(Batch *batch, AccessKind kind, uint64_t address, uint32_t count)
{
    return batch_add(batch, (Access){.kind = kind, .address = address, .count = count, .size = 4});
}

void batch_write(Batch *batch, uint64_t address, uint32_t value)
{
    batch_add(
        batch,
        (Access){.kind = ACCESS_WRITE, .address = address, .value = value, .count = 1, .size = 4});
}

void batch_guard(Batch *batch, uint64_t address, uint32_t mask, uint32_t value)
{
    batch_add(batch, (Access){ACCESS_GUARD, address, value, .count = 1, .size = 4, .mask = mask});
}

void batch_delay(Batch *batch, Nanoseconds duration)
{
    batch_add(batch, (Access){.kind = ACCESS_DELAY, .value = duration});
}
