/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/totals.h"

#include "capture/code_history.h"
#include "profile/replicates.h"

/* Firmware that zeroes the cycle counter makes it step back; this often, and it tells nothing. */
#define MOST_STEPS_BACK 0.1

typedef struct {
    Replicates *replicates;
    Nanoseconds run_time; /* as measured; the weights may be a sample or so off */
    Nanoseconds booked;   /* the end of its last run or gap */

    Nanoseconds last_stop; /* since it was last seen to run */
    bool no_interrupts;

    uint64_t cycles, steps, steps_back;
    Nanoseconds cycles_time; /* in which they were counted */
} CoreTotals;

struct Totals {
    Sink sink;
    Feed *feed;
    Profile *profile; /* its cores are numbered as the feed's */
    CoreTotals *cores;
    unsigned core_count;
    Nanoseconds start; /* if it began after the capture did */
};

static void start_afresh(Totals *totals)
{
    g_clear_pointer(&totals->profile, profile_free);
    totals->profile = profile_new();
    for (unsigned i = 0; i < totals->feed->core_count; i++) {
        profile_core_index(totals->profile, totals->feed->cores[i].target->name);
        g_clear_pointer(&totals->cores[i].replicates, replicates_free);
        totals->cores[i] = (CoreTotals){.replicates = replicates_new()};
    }
    totals->start = totals->feed->end ?: clock_now();
}

/* What was under way when the totals began counts whole, so their clock starts with it. */
static void note_span(Totals *totals, unsigned core, Nanoseconds start, Nanoseconds end)
{
    if (end == 0) /* a halt from before the clock started */
        return;
    totals->start = MIN(totals->start, start);
    totals->cores[core].booked = end;
}

static ProfileEntry *add_unsampled(Profile *profile, unsigned core, Nanoseconds time)
{
    SampleKey key = {SAMPLE_UNSAMPLED, core, .exception = EXCEPTION_NOT_MEASURED};
    return profile_add_sample(profile, &key, time);
}

static void add_run(Totals *totals, unsigned index, const Run *run)
{
    ProfileCore *core = profile_core(totals->profile, index);
    CoreTotals *sums = &totals->cores[index];
    note_span(totals, index, run->start, run->end);
    sums->run_time += run_time(run);
    core->stopped += run->stopped;
    core->halts += run->halts;
    core->lost += run->lost;

    /* The work that piles up in a halt is done after it, which may be outside the region. */
    sums->last_stop += run->stopped;
    if (run_time(run) > 0) {
        core->timer_lead += sums->last_stop;
        sums->last_stop = 0;
    }

    if (run->unsampled)
        replicates_add(sums->replicates, add_unsampled(totals->profile, index, run->unsampled),
                       run->unsampled);
    for (unsigned i = 0; i < run->count; i++) {
        SampleKey key = sample_key(&run->samples[i], index);
        Nanoseconds weight = run->samples[i].weight;
        replicates_add(sums->replicates, profile_add_sample(totals->profile, &key, weight), weight);
    }
}

static void add_cycles(CoreTotals *core, const Event *event)
{
    core->steps++;
    core->steps_back += event->cycles.went_back;
    if (event->cycles.went_back)
        return;
    core->cycles += event->cycles.count;
    core->cycles_time += event->cycles.run_time;
}

static void receive(Sink *sink, const Event *event)
{
    Totals *totals = (Totals *)sink;
    Profile *profile = totals->profile;
    switch (event->kind) {
    case EVENT_RUN:
        add_run(totals, event->core, &event->run);
        break;
    case EVENT_GAP:
        note_span(totals, event->core, event->gap.start, event->gap.end);
        profile_core(profile, event->core)->gaps[event->gap.cause] +=
            event->gap.end - event->gap.start;
        if (event->gap.cause == GAP_OUTSIDE)
            totals->cores[event->core].last_stop = 0;
        break;
    case EVENT_CYCLES:
        add_cycles(&totals->cores[event->core], event);
        break;
    case EVENT_PASS:
        passes_add(&profile->passes, event->pass.run_time);
        break;
    case EVENT_VALUE:
        watch_add_reading(
            profile_watch(profile, event->value.name, event->value.kind, event->value.bits),
            event->value.raw, event->value.run_time);
        break;
    case EVENT_CALLS:
        profile_merge_calls(profile, event->calls);
        break;
    }
}

Totals *totals_new(Feed *feed)
{
    Totals *totals = g_new(Totals, 1);
    *totals = (Totals){.sink = {receive},
                       .feed = feed,
                       .cores = g_new0(CoreTotals, feed->core_count),
                       .core_count = feed->core_count};
    {
        FEED_LOCKED(feed);
        start_afresh(totals);
    }
    feed_add_sink(feed, &totals->sink);
    return totals;
}

void totals_free(Totals *totals)
{
    profile_free(totals->profile);
    for (unsigned i = 0; i < totals->core_count; i++)
        replicates_free(totals->cores[i].replicates);
    g_free(totals->cores);
    g_free(totals);
}

/* Reading. */

static Nanoseconds time_until(const Totals *totals, Nanoseconds end)
{
    const Feed *feed = totals->feed;
    return feed->start ? MAX(end - MAX(totals->start, feed->start), 0) : 0;
}

static const char *join_methods(const char *first, const char *second)
{
    return !first || !second || g_str_equal(first, second) ? second ?: first : MIXED_METHOD;
}

void totals_sum_status(Totals *totals, ProfilerStatus *status)
{
    const Feed *feed = totals->feed;
    FEED_LOCKED(totals->feed);
    uint64_t by_kind[SAMPLE_UNSAMPLED + 1] = {0};
    for (unsigned i = 0; i < totals->profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(totals->profile, i);
        by_kind[feed_judge_kind(feed, &entry->key)] += entry->samples;
    }
    bool sleep_measured = !status->method || status->asleep != NOT_MEASURED;
    Nanoseconds elapsed = time_until(totals, feed->end ?: clock_now());
    for (unsigned i = 0; i < feed->core_count; i++) {
        const ProfileCore *core = profile_core(totals->profile, i);
        if (!feed->cores[i].method)
            continue;
        status->method = join_methods(status->method, feed->cores[i].method);
        status->core_elapsed += elapsed;
        status->time += totals->cores[i].run_time;
        status->stopped += core->stopped;
        status->samples += core->samples;
        status->lost += core->lost;
        status->halts += core->halts;
        for (unsigned cause = 0; cause < GAP_CAUSE_COUNT; cause++)
            status->gaps[cause] += core->gaps[cause];
        sleep_measured &= feed_knows_sleep(feed, i);
    }
    status->asleep =
        sleep_measured ? MAX(status->asleep, 0) + (int64_t)by_kind[SAMPLE_ASLEEP] : NOT_MEASURED;
    status->elapsed += elapsed;
    status->invalid += by_kind[SAMPLE_INVALID];
}

/* The stretches in which the counter was seen to run stand for all the time. */
static int64_t estimate_cycles(const CoreTotals *core)
{
    if (core->cycles == 0 || core->cycles_time <= 0 ||
        (double)core->steps_back > MOST_STEPS_BACK * (double)core->steps)
        return NOT_MEASURED;
    return (int64_t)((double)core->cycles * ((double)core->run_time / (double)core->cycles_time));
}

static unsigned copy_core(const Totals *totals, unsigned index, Profile *copy)
{
    const Target *target = totals->feed->cores[index].target;
    ProfileCore core = *profile_core(totals->profile, index);
    core.architecture = target->arch ? (char *)target->arch->name : NULL;
    core.address_size = target->address_size;
    core.endian = target->endian;
    core.sleep_measured = feed_knows_sleep(totals->feed, index);
    if (totals->cores[index].no_interrupts)
        core.timer_lead = 0;
    core.cycles = estimate_cycles(&totals->cores[index]);
    return profile_add_core(copy, &core);
}

static Nanoseconds time_asleep(const Profile *profile, unsigned core)
{
    Nanoseconds time = 0;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        time += entry->key.core == core && entry->key.kind == SAMPLE_ASLEEP ? entry->time : 0;
    }
    return time;
}

static void copy_entries(const Totals *totals, unsigned index, Profile *copy, unsigned new_index)
{
    replicates_fill_groups(totals->cores[index].replicates);
    for (unsigned i = 0; i < totals->profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(totals->profile, i);
        if (entry->key.core != index)
            continue;
        SampleKey key = entry->key;
        key.kind = feed_judge_kind(totals->feed, &key);
        key.core = new_index;
        profile_add_entry(copy, &key, entry);
    }
    Nanoseconds run_time = totals->cores[index].run_time;
    if (profile_core(copy, new_index)->time == 0 && run_time > 0) /* too brief for any sample */
        add_unsampled(copy, new_index, run_time)->groups[0] += run_time;
    profile_scale_time(copy, new_index, run_time);
    if (totals->feed->cores[index].clock_stops_in_sleep)
        profile_core(copy, new_index)->unclocked = time_asleep(copy, new_index);
}

static void merge_locked(const Totals *totals, Profile *profile)
{
    const Feed *feed = totals->feed;
    g_autoptr(Profile) copy = profile_new();
    const char *method = NULL;
    for (unsigned i = 0; i < feed->core_count; i++) {
        if (!feed->cores[i].method)
            continue;
        method = join_methods(method, feed->cores[i].method);
        copy->elapsed = MAX(copy->elapsed, time_until(totals, totals->cores[i].booked));
        copy_entries(totals, i, copy, copy_core(totals, i, copy));
    }
    copy->method = g_strdup(method);
    g_array_append_vals(copy->fingerprints, totals->profile->fingerprints->data,
                        totals->profile->fingerprints->len);
    profile_merge_calls(copy, totals->profile);
    copy->stacks = feed->has_stacks;
    copy->passes = totals->profile->passes;
    for (unsigned i = 0; i < totals->profile->watches->len; i++) {
        const Watch *watch = totals->profile->watches->pdata[i];
        watch_merge(profile_watch(copy, watch->name, watch->kind, watch->bits), watch);
    }
    profile_merge(profile, copy);
}

void totals_merge_into(Totals *totals, Profile *profile)
{
    FEED_LOCKED(totals->feed);
    merge_locked(totals, profile);
}

void totals_take(Totals *totals, Profile *profile)
{
    FEED_LOCKED(totals->feed);
    merge_locked(totals, profile);
    start_afresh(totals);
}

bool totals_has_code_near(Totals *totals, uint64_t address, size_t size)
{
    FEED_LOCKED(totals->feed);
    return profile_has_code_near(totals->profile, address, size);
}

static int hotter_first(const void *a, const void *b)
{
    const ProfileEntry *left = *(ProfileEntry *const *)a, *right = *(ProfileEntry *const *)b;
    return (left->samples < right->samples) - (left->samples > right->samples);
}

GArray *totals_hottest(Totals *totals, unsigned core, unsigned limit)
{
    FEED_LOCKED(totals->feed);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (unsigned i = 0; i < totals->profile->entries->len; i++) {
        ProfileEntry *entry = profile_entry_at(totals->profile, i);
        if (entry->key.core == core && entry->key.depth > 0)
            g_ptr_array_add(entries, entry);
    }
    g_ptr_array_sort(entries, hotter_first);
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < MIN(entries->len, limit); i++)
        g_array_append_vals(addresses, ((ProfileEntry *)entries->pdata[i])->key.stack, 1);
    return addresses;
}

void totals_note_interrupts(Totals *totals, unsigned core, bool enabled)
{
    FEED_LOCKED(totals->feed);
    totals->cores[core].no_interrupts = !enabled;
}

void totals_add_fingerprint(Totals *totals, const CodeFingerprint *fingerprint)
{
    FEED_LOCKED(totals->feed);
    GArray *fingerprints = totals->profile->fingerprints;
    for (unsigned i = 0; i < fingerprints->len; i++) {
        if (!memcmp(&g_array_index(fingerprints, CodeFingerprint, i), fingerprint,
                    sizeof *fingerprint))
            return;
    }
    g_array_append_vals(fingerprints, fingerprint, 1);
}
