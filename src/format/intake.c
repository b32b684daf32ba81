/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/intake.h"

#define MAX_CORES 256
#define MAX_ENTRIES 4000000
#define MAX_SAMPLES (UINT64_C(1) << 44)
#define MAX_CALLS (UINT64_C(1) << 48)
#define MAX_CYCLES (INT64_MAX / 2 / MAX_CORES)

static bool fail_too_many_cores(GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "more than %d cores", MAX_CORES);
}

/* Unsigned, so that what a file gives as negative counts as too large. */
static bool check_amounts(uint64_t samples, uint64_t nanoseconds, GError **error)
{
    if (samples > MAX_SAMPLES)
        return fail(error, ERROR_INVALID, "a sample count is negative or above 2^44");
    if (nanoseconds > MAX_TIME)
        return fail(error, ERROR_INVALID, "a time is negative or above %d days", MAX_DAYS);
    return true;
}

bool intake_core(Profile *profile, const char *name, unsigned *index, GError **error)
{
    *index = profile_core_index(profile, name);
    return *index < MAX_CORES || fail_too_many_cores(error);
}

bool intake_samples(Profile *profile, const SampleKey *key, uint64_t samples, uint64_t nanoseconds,
                    GError **error)
{
    ProfileCore *core = profile_core(profile, key->core);
    if (!check_amounts(samples, nanoseconds, error) ||
        !check_amounts(core->samples + samples, core->time + nanoseconds, error))
        return false;

    ProfileEntry *entry = profile_entry(profile, key);
    entry->samples += samples;
    entry->time += nanoseconds;
    core->samples += samples;
    core->time += nanoseconds;
    return profile->entries->len <= MAX_ENTRIES ||
           fail(error, ERROR_UNSUPPORTED, "more than %d distinct stacks", MAX_ENTRIES);
}

static bool check_core(const ProfileCore *core, GError **error)
{
    if (core->cycles < NOT_MEASURED || core->cycles > MAX_CYCLES)
        return fail(error, ERROR_INVALID, "a cycle count is negative or above 2^54");
    for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        if (!check_amounts(0, core->gaps[cause], error))
            return false;
    return check_amounts(core->samples, core->time, error) &&
           check_amounts(0, core->excluded, error) && check_amounts(0, core->unclocked, error) &&
           check_amounts(MAX(core->halts, core->lost), core->stopped, error);
}

static bool check_timings(const Profile *profile, GError **error)
{
    const CallGaps *gaps = &profile->call_gaps;
    if ((gaps->uncounted | gaps->untimed | gaps->too_deep | gaps->abandoned) >= MAX_CALLS)
        return fail(error, ERROR_INVALID, "a call count is negative or above 2^48");

    uint64_t calls = 0, ticks = 0;
    for (unsigned i = 0; i < profile->timings->len; i++) {
        const ProfileTiming *timing = &g_array_index(profile->timings, ProfileTiming, i);
        uint64_t most = MAX(MAX(timing->self, timing->total), timing->longest);
        if (timing->calls > MAX_CALLS - calls || most > MAX_CYCLES - ticks ||
            timing->outermost > timing->calls || timing->shortest > timing->longest)
            return fail(error, ERROR_INVALID, "the timing of a function is out of range");
        calls += timing->calls;
        ticks += most;
    }
    return true;
}

bool intake_check(const Profile *profile, GError **error)
{
    if (profile->cores->len > MAX_CORES)
        return fail_too_many_cores(error);
    for (unsigned i = 0; i < profile->cores->len; i++)
        if (!check_core(profile_core(profile, i), error))
            return false;

    uint64_t calls = 0;
    for (unsigned i = 0; i < profile->arcs->len; i++) {
        uint64_t count = g_array_index(profile->arcs, ProfileArc, i).count;
        if (count > MAX_CALLS - calls)
            return fail(error, ERROR_INVALID, "a call count is negative or above 2^48");
        calls += count;
    }
    return check_timings(profile, error) && check_amounts(0, profile->elapsed, error) &&
           check_amounts(0, profile->time_without_calls, error) &&
           check_amounts(0, profile->passes.work.total.time, error);
}
