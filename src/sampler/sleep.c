/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/sleep.h"

#include <math.h>

/* Some cores give no address while they sleep. */
#define NO_ADDRESS UINT64_MAX

/* A tight loop can seem to stand still, and yet be elsewhere at the end of every glance. */
#define ENOUGH_GLANCES 3

/* A share of the samples that is too small to change the result. */
#define NEGLIGIBLE 0.003

#define STANDARD_ERRORS 4

typedef struct {
    uint64_t address;       /* first, for g_int64_hash() */
    uint64_t standstills;   /* samples there that had the same address before and after them */
    uint64_t glances;       /* that began there */
    uint64_t asleep, awake; /* of those that also ended there */
} Place;

struct SleepWatch {
    GHashTable *places;                                 /* a set of Place */
    uint64_t samples, unjudged;                         /* the latter are standstills */
    uint64_t glances, glances_asleep, glances_at_sleep; /* the last began where it sleeps */
    bool has_addresses, curious;
};

SleepWatch *sleep_watch_new(void)
{
    SleepWatch *watch = g_new0(SleepWatch, 1);
    watch->places = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return watch;
}

void sleep_watch_free(SleepWatch *watch)
{
    g_hash_table_unref(watch->places);
    g_free(watch);
}

static uint64_t address_of(bool has_pc, uint64_t pc)
{
    return has_pc ? pc : NO_ADDRESS;
}

static Place *place_at(SleepWatch *watch, uint64_t address)
{
    Place *place = g_hash_table_lookup(watch->places, &address);
    if (!place) {
        place = g_memdup2(&(Place){.address = address}, sizeof *place);
        g_hash_table_add(watch->places, place);
    }
    return place;
}

static bool is_judged(const Place *place)
{
    return place->asleep + place->awake > 0 || place->glances >= ENOUGH_GLANCES;
}

static bool sleeps_at(const Place *place)
{
    return place->asleep > place->awake;
}

static void add_glance(SleepWatch *watch, const Glance *glance)
{
    Place *place = place_at(watch, address_of(glance->has_pc, glance->pc));
    watch->unjudged -= is_judged(place) ? 0 : place->standstills;
    watch->glances_at_sleep -= sleeps_at(place) ? place->glances : 0;
    place->glances++;
    place->asleep += glance->stood_still && glance->asleep;
    place->awake += glance->stood_still && !glance->asleep;
    watch->unjudged += is_judged(place) ? 0 : place->standstills;
    watch->glances_at_sleep += sleeps_at(place) ? place->glances : 0;

    watch->glances++;
    watch->glances_asleep += glance->asleep;
}

static void add_samples(SleepWatch *watch, const Sample *samples, unsigned count)
{
    uint64_t unjudged_before = watch->unjudged;
    for (unsigned start = 0, end = 0; start < count; start = end) {
        uint64_t address = address_of(samples[start].has_pc, samples[start].pc);
        while (end < count && address_of(samples[end].has_pc, samples[end].pc) == address)
            end++;
        watch->has_addresses |= samples[start].has_pc;
        if (end - start <= 2)
            continue;
        Place *place = place_at(watch, address);
        place->standstills += end - start - 2;
        watch->unjudged += is_judged(place) ? 0 : end - start - 2;
    }
    watch->samples += count;
    watch->curious = (double)(watch->unjudged - unjudged_before) > NEGLIGIBLE * count;
}

void sleep_watch_add(SleepWatch *watch, const Burst *burst)
{
    for (unsigned i = 0; i < burst->glances->len; i++)
        add_glance(watch, &g_array_index(burst->glances, Glance, i));
    if (burst->samples->len > 0)
        add_samples(watch, &g_array_index(burst->samples, Sample, 0), burst->samples->len);
}

bool sleep_watch_is_curious(const SleepWatch *watch)
{
    return watch->curious;
}

bool sleep_watch_is_sure(const SleepWatch *watch)
{
    /* The two counts differ by chance where the core fell asleep or woke within a glance. */
    double seen = (double)watch->glances_asleep, explained = (double)watch->glances_at_sleep;
    double noise = STANDARD_ERRORS *
                   sqrt(fmin(seen + explained, 2.0 * (double)watch->glances - seen - explained));
    return watch->glances > 0 && watch->has_addresses && fabs(seen - explained) <= noise &&
           (double)watch->unjudged <= NEGLIGIBLE * (double)watch->samples;
}

bool sleep_watch_says_asleep(const SleepWatch *watch, bool has_pc, uint64_t pc)
{
    const Place *place = g_hash_table_lookup(watch->places, &(uint64_t){address_of(has_pc, pc)});
    return place && sleeps_at(place);
}
