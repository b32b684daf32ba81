/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/annotate/sleep.h"

#include <math.h>

/* Some cores give no address while they sleep. */
#define NO_ADDRESS UINT64_MAX

/* A tight loop can seem to stand still, and yet be elsewhere at the end of every check. */
#define ENOUGH_CHECKS 3

/* A share of the samples that is too small to change the result. */
#define NEGLIGIBLE 0.003

#define STANDARD_ERRORS 4

typedef struct {
    uint64_t address;       /* first, for g_int64_hash() */
    uint64_t repeats;       /* samples there that had the same address before and after them */
    uint64_t checks;        /* that began there */
    uint64_t asleep, awake; /* of those that also ended there */
} Address;

struct SleepDetector {
    GHashTable *addresses;                           /* a set of Address */
    uint64_t samples, unjudged;                      /* the latter are repeats */
    uint64_t checks, checks_asleep, checks_at_sleep; /* the last began where it sleeps */
    bool has_addresses, needs_more_checks;
};

SleepDetector *sleep_detector_new(void)
{
    SleepDetector *detector = g_new0(SleepDetector, 1);
    detector->addresses = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return detector;
}

void sleep_detector_free(SleepDetector *detector)
{
    g_hash_table_unref(detector->addresses);
    g_free(detector);
}

static uint64_t address_of(bool has_pc, uint64_t pc)
{
    return has_pc ? pc : NO_ADDRESS;
}

static Address *find_address(SleepDetector *detector, uint64_t address)
{
    Address *at = g_hash_table_lookup(detector->addresses, &address);
    if (!at) {
        at = g_memdup2(&(Address){.address = address}, sizeof *at);
        g_hash_table_add(detector->addresses, at);
    }
    return at;
}

static bool is_judged(const Address *at)
{
    return at->asleep + at->awake > 0 || at->checks >= ENOUGH_CHECKS;
}

static bool sleeps_at(const Address *at)
{
    return at->asleep > at->awake;
}

static void add_check(SleepDetector *detector, const SleepCheck *check)
{
    Address *at = find_address(detector, address_of(check->has_pc, check->pc));
    detector->unjudged -= is_judged(at) ? 0 : at->repeats;
    detector->checks_at_sleep -= sleeps_at(at) ? at->checks : 0;
    at->checks++;
    at->asleep += check->same_pc && check->asleep;
    at->awake += check->same_pc && !check->asleep;
    detector->unjudged += is_judged(at) ? 0 : at->repeats;
    detector->checks_at_sleep += sleeps_at(at) ? at->checks : 0;

    detector->checks++;
    detector->checks_asleep += check->asleep;
}

static void add_samples(SleepDetector *detector, const Sample *samples, unsigned count)
{
    uint64_t unjudged_before = detector->unjudged;
    for (unsigned start = 0, end = 0; start < count; start = end) {
        uint64_t address = address_of(samples[start].has_pc, samples[start].pc);
        while (end < count && address_of(samples[end].has_pc, samples[end].pc) == address)
            end++;
        detector->has_addresses |= samples[start].has_pc;
        if (end - start <= 2)
            continue;
        Address *at = find_address(detector, address);
        at->repeats += end - start - 2;
        detector->unjudged += is_judged(at) ? 0 : end - start - 2;
    }
    detector->samples += count;
    detector->needs_more_checks =
        (double)(detector->unjudged - unjudged_before) > NEGLIGIBLE * count;
}

void sleep_detector_add(SleepDetector *detector, const GArray *checks, const GArray *samples)
{
    for (unsigned i = 0; i < checks->len; i++)
        add_check(detector, &g_array_index(checks, SleepCheck, i));
    if (samples->len > 0)
        add_samples(detector, &g_array_index(samples, Sample, 0), samples->len);
}

bool sleep_detector_needs_more_checks(const SleepDetector *detector)
{
    return detector->needs_more_checks;
}

bool sleep_detector_is_sure(const SleepDetector *detector)
{
    /* The two counts differ by chance where the core fell asleep or woke within a check. */
    double seen = (double)detector->checks_asleep, explained = (double)detector->checks_at_sleep;
    double noise = STANDARD_ERRORS *
                   sqrt(fmin(seen + explained, 2.0 * (double)detector->checks - seen - explained));
    return detector->checks > 0 && detector->has_addresses && fabs(seen - explained) <= noise &&
           (double)detector->unjudged <= NEGLIGIBLE * (double)detector->samples;
}

bool sleep_detector_says_asleep(const SleepDetector *detector, bool has_pc, uint64_t pc)
{
    const Address *at =
        g_hash_table_lookup(detector->addresses, &(uint64_t){address_of(has_pc, pc)});
    return at && sleeps_at(at);
}
