/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "profile/work.h"

#include <math.h>

static void batch_add(WorkBatch *sum, WorkBatch batch)
{
    sum->units += batch.units;
    sum->time += batch.time;
}

static void join_pairs(Work *work)
{
    work->used /= 2;
    for (size_t i = 0; i < work->used; i++) {
        work->batches[i] = work->batches[2 * i];
        batch_add(&work->batches[i], work->batches[2 * i + 1]);
    }
    work->batch_time = work->total.time / work->used;
}

void work_add(Work *work, uint64_t units, Nanoseconds time)
{
    if (work->used == 0 ||
        (!work->within_unit && work->batches[work->used - 1].time >= work->batch_time)) {
        if (work->used == WORK_BATCHES)
            join_pairs(work);
        work->batches[work->used++] = (WorkBatch){0};
    }
    batch_add(&work->batches[work->used - 1], (WorkBatch){units, time});
    batch_add(&work->total, (WorkBatch){units, time});
    work->within_unit = units == 0;
}

static void work_merge(Work *work, const Work *other)
{
    for (unsigned i = 0; i < other->used; i++)
        work_add(work, other->batches[i].units, other->batches[i].time);
}

static void widen_extremes(Passes *passes, Nanoseconds shortest, Nanoseconds longest)
{
    passes->shortest = passes->work.total.units ? MIN(passes->shortest, shortest) : shortest;
    passes->longest = MAX(passes->longest, longest);
}

void passes_add(Passes *passes, Nanoseconds duration)
{
    widen_extremes(passes, duration, duration);
    work_add(&passes->work, 1, duration);
}

void passes_merge(Passes *passes, const Passes *other)
{
    if (other->work.total.units > 0)
        widen_extremes(passes, other->shortest, other->longest);
    work_merge(&passes->work, &other->work);
    passes->partial |= other->partial;
}

static uint64_t value_mask(const Watch *watch)
{
    return UINT64_MAX >> (64 - watch->bits);
}

long double watch_number(const Watch *watch, uint64_t value)
{
    if (watch->kind == WATCH_FLOAT && watch->bits == 32)
        return (union {
                   uint32_t bits;
                   float number;
               }){.bits = value}
            .number;
    if (watch->kind == WATCH_FLOAT)
        return (union {
                   uint64_t bits;
                   double number;
               }){.bits = value}
            .number;
    if (watch->kind == WATCH_SIGNED && value > value_mask(watch) / 2)
        return (int64_t)(value | ~value_mask(watch));
    return value;
}

/* NaN is an extreme only until there is a number. */
static void widen_range(Watch *watch, uint64_t first, uint64_t min, uint64_t max)
{
    if (watch->readings == 0)
        watch->first = first;
    bool unset = watch->readings == 0 || isnan(watch_number(watch, watch->min));
    if (unset || watch_number(watch, min) < watch_number(watch, watch->min))
        watch->min = min;
    if (unset || watch_number(watch, max) > watch_number(watch, watch->max))
        watch->max = max;
}

void watch_add_reading(Watch *watch, uint64_t value, Nanoseconds run_time)
{
    value &= value_mask(watch);
    if (watch->readings > 0 && run_time != WATCH_RESTART && watch->kind != WATCH_FLOAT) {
        uint64_t step = (value - watch->last) & value_mask(watch);
        watch->decreased |= step > value_mask(watch) / 2;
        if (!watch->decreased)
            work_add(&watch->increase, step, run_time);
    }
    widen_range(watch, value, value, value);
    watch->last = value;
    watch->readings++;
}

void watch_merge(Watch *watch, const Watch *other)
{
    if (other->readings > 0) {
        widen_range(watch, other->first, other->min, other->max);
        watch->last = other->last;
    }
    watch->readings += other->readings;
    work_merge(&watch->increase, &other->increase);
    watch->decreased |= other->decreased;
    watch->partial |= other->partial;
}

bool watch_is_counter(const Watch *watch)
{
    return watch->kind != WATCH_FLOAT && !watch->decreased;
}
