/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/source.h"

static void clear_sample(void *sample)
{
    g_free(((Sample *)sample)->stack);
}

Burst *burst_new(void)
{
    Burst *burst = g_new(Burst, 1);
    *burst = (Burst){.clusters = g_array_new(false, false, sizeof(Cluster)),
                     .samples = g_array_new(false, false, sizeof(Sample)),
                     .readings = g_array_new(false, false, sizeof(uint32_t)),
                     .glances = g_array_new(false, false, sizeof(Glance)),
                     .running_share = 1};
    g_array_set_clear_func(burst->samples, clear_sample);
    return burst;
}

void burst_free(Burst *burst)
{
    g_clear_pointer(&burst->batch, batch_free);
    g_array_unref(burst->glances);
    g_array_unref(burst->readings);
    g_array_unref(burst->samples);
    g_array_unref(burst->clusters);
    g_free(burst);
}

void burst_plan(Burst *burst, Nanoseconds pause, unsigned count)
{
    Cluster cluster = {pause, count};
    g_array_append_val(burst->clusters, cluster);
    burst->count += count;
}

void burst_add_sample(Burst *burst, Sample sample)
{
    g_array_append_val(burst->samples, sample);
}

void burst_cut_short(Burst *burst, unsigned taken)
{
    burst->running_share = burst->count ? (double)taken / burst->count : 0;
    burst->unsettled = true;
}

void source_read_watched(const Source *source, Batch *batch)
{
    for (unsigned i = 0; i < source_watched_words(source); i++)
        batch_read(batch, g_array_index(source->watched, uint64_t, i));
}

unsigned source_keep_reading(const Source *source, Burst *burst, const Batch *batch, size_t first)
{
    unsigned index = burst->readings->len;
    g_array_append_vals(burst->readings, &g_array_index(batch->words, uint32_t, first),
                        source_watched_words(source));
    return index;
}
