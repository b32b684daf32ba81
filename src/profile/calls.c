/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a profile that is counted, not sampled. */
#include "profile/profile.h"

#include <inttypes.h>
#include <math.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_arcs(const void *left, const void *right)
{
    const ProfileArc *a = left, *b = right;
    if (a->core != b->core)
        return COMPARE(a->core, b->core);
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

void arcs_coalesce(GArray *arcs)
{
    g_array_sort(arcs, compare_arcs);

    ProfileArc *all = (ProfileArc *)arcs->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < arcs->len; i++) {
        if (kept > 0 && compare_arcs(&all[kept - 1], &all[i]) == 0)
            all[kept - 1].count += all[i].count;
        else
            all[kept++] = all[i];
    }
    g_array_set_size(arcs, kept);
}

void timing_add(ProfileTiming *sum, const ProfileTiming *other)
{
    if (other->outermost > 0) {
        sum->shortest = sum->outermost ? MIN(sum->shortest, other->shortest) : other->shortest;
        sum->longest = MAX(sum->longest, other->longest);
    }
    sum->calls += other->calls;
    sum->outermost += other->outermost;
    sum->self += other->self;
    sum->total += other->total;
}

static int compare_timings(const void *left, const void *right)
{
    const ProfileTiming *a = left, *b = right;
    return a->core != b->core ? COMPARE(a->core, b->core) : COMPARE(a->function, b->function);
}

static void timings_coalesce(GArray *timings)
{
    g_array_sort(timings, compare_timings);

    ProfileTiming *all = (ProfileTiming *)timings->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < timings->len; i++) {
        if (kept > 0 && compare_timings(&all[kept - 1], &all[i]) == 0)
            timing_add(&all[kept - 1], &all[i]);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(timings, kept);
}

void profile_copy_calls(Profile *profile, const Profile *other, const int *cores, uint64_t first,
                        uint64_t last)
{
    for (unsigned i = 0; i < other->arcs->len; i++) {
        ProfileArc arc = g_array_index(other->arcs, ProfileArc, i);
        if (cores[arc.core] == NO_CORE || arc.to < first || arc.to > last)
            continue;
        arc.core = cores[arc.core];
        g_array_append_val(profile->arcs, arc);
    }
    for (unsigned i = 0; i < other->timings->len; i++) {
        ProfileTiming timing = g_array_index(other->timings, ProfileTiming, i);
        if (cores[timing.core] == NO_CORE || timing.function < first || timing.function > last)
            continue;
        timing.core = cores[timing.core];
        g_array_append_val(profile->timings, timing);
    }

    /* Each core that is left out takes its part of that time along. */
    Nanoseconds kept = 0;
    for (unsigned i = 0; i < other->cores->len; i++)
        kept += cores[i] == NO_CORE ? 0 : profile_core(other, i)->time;
    profile->time_without_calls += kept == profile_time(other)
                                       ? other->time_without_calls
                                       : llround((1 - profile_call_coverage(other)) * kept);
    profile->call_gaps.uncounted += other->call_gaps.uncounted;
    profile->call_gaps.untimed += other->call_gaps.untimed;
    profile->call_gaps.too_deep += other->call_gaps.too_deep;
    profile->call_gaps.abandoned += other->call_gaps.abandoned;
}

void profile_merge_calls(Profile *profile, const Profile *other)
{
    g_autofree int *cores = g_new(int, other->cores->len);
    for (unsigned i = 0; i < other->cores->len; i++)
        cores[i] = profile_core_index(profile, profile_core(other, i)->name);
    profile_copy_calls(profile, other, cores, 0, UINT64_MAX);
    arcs_coalesce(profile->arcs);
    timings_coalesce(profile->timings);
}

double profile_call_coverage(const Profile *profile)
{
    Nanoseconds time = profile_time(profile);
    return time > 0 ? MAX(1 - (double)profile->time_without_calls / time, 0) : 1;
}

uint64_t scale_calls(uint64_t calls, double coverage)
{
    return coverage > 0 && coverage < 1 ? (uint64_t)MIN(round(calls / coverage), 0x1p62) : calls;
}

GStrv describe_call_gaps(const CallGaps *gaps)
{
    const struct {
        uint64_t calls;
        const char *fate;
    } kinds[] = {
        {gaps->uncounted, "not counted for want of room: raise OCDPROF_ARCS"},
        {gaps->untimed, "not timed for want of room: raise OCDPROF_FUNCTIONS"},
        {gaps->too_deep, "timed as part of their callers: raise OCDPROF_DEPTH"},
        {gaps->abandoned, "left without a return: by longjmp, or by a task switch without "
                          "ocdprof_timing_switch()"},
    };
    GPtrArray *lines = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].calls > 0)
            g_ptr_array_add(lines,
                            g_strdup_printf("%" PRIu64 " %s %s", kinds[i].calls,
                                            kinds[i].calls == 1 ? "call" : "calls", kinds[i].fate));
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, false);
}
