/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums of profiles. */
#include "profile/profile.h"

#include <string.h>

static void merge_method(Profile *profile, const char *method)
{
    if (!method || g_strcmp0(profile->method, method) == 0)
        return;
    bool mixed = profile->method != NULL;
    g_free(profile->method);
    profile->method = g_strdup(mixed ? MIXED_METHOD : method);
}

/* A figure stays measured only if it was in every run that has samples. */
static void merge_measurements(ProfileCore *core, const ProfileCore *other)
{
    if (core->samples == 0) {
        core->cycles = other->cycles;
        core->sleep_measured = other->sleep_measured;
        core->sleep_inferred = other->sleep_inferred;
    } else if (other->samples > 0) {
        bool counted = core->cycles != NOT_MEASURED && other->cycles != NOT_MEASURED;
        core->cycles = counted ? core->cycles + other->cycles : NOT_MEASURED;
        core->sleep_measured &= other->sleep_measured;
        core->sleep_inferred &= other->sleep_inferred;
    }
}

static void merge_core(ProfileCore *core, const ProfileCore *other)
{
    if (!core->architecture)
        core->architecture = g_strdup(other->architecture);
    if (other->address_size > core->address_size) {
        core->address_size = other->address_size;
        core->endian = other->endian;
    }
    merge_measurements(core, other);
    core->samples += other->samples;
    core->unclocked += other->unclocked;
    core->time += other->time;
    core->stopped += other->stopped;
    core->timer_lead += other->timer_lead;
    for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        core->gaps[cause] += other->gaps[cause];
    core->excluded += other->excluded;
    core->halts += other->halts;
    core->lost += other->lost;
}

unsigned profile_add_core(Profile *profile, const ProfileCore *core)
{
    unsigned index = profile_core_index(profile, core->name);
    merge_core(profile_core(profile, index), core);
    return index;
}

void profile_add_entry(Profile *profile, const SampleKey *key, const ProfileEntry *amounts)
{
    ProfileEntry *entry = profile_entry(profile, key);
    entry->samples += amounts->samples;
    entry->time += amounts->time;
    for (unsigned group = 0; group < PROFILE_GROUPS; group++)
        entry->groups[group] += amounts->groups[group];
}

static void merge_entries(Profile *profile, const Profile *other, const unsigned *core_indexes)
{
    bool ours = profile_has_stacks(profile), theirs = profile_has_stacks(other);
    bool only_ours = ours && !theirs;
    profile->stacks = ours || theirs;
    /* All keys change alike, and this flag is no part of their hash. */
    for (unsigned i = 0; theirs && !ours && i < profile->entries->len; i++) {
        SampleKey *key = &profile_entry_at(profile, i)->key;
        key->stackless = !key->cut;
    }

    for (unsigned i = 0; i < other->entries->len; i++) {
        const ProfileEntry *from = profile_entry_at(other, i);
        SampleKey key = from->key;
        key.core = core_indexes[key.core];
        key.stackless |= only_ours && !key.cut;
        profile_add_entry(profile, &key, from);
    }

    if (profile_has_groups(profile))
        return;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        ProfileEntry *entry = profile_entry_at(profile, i);
        memset(entry->groups, 0, sizeof entry->groups);
    }
}

static void merge_fingerprints(Profile *profile, const Profile *other)
{
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_array_append_vals(profile->fingerprints, other->fingerprints->data, other->fingerprints->len);

    CodeFingerprint *all = (CodeFingerprint *)profile->fingerprints->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < profile->fingerprints->len; i++)
        if (g_hash_table_add(known, g_bytes_new(&all[i], sizeof all[i])))
            all[kept++] = all[i];
    g_array_set_size(profile->fingerprints, kept);
}

static void merge_work(Profile *profile, const Profile *other)
{
    passes_merge(&profile->passes, &other->passes);
    for (unsigned i = 0; i < other->watches->len; i++) {
        const Watch *watch = g_ptr_array_index(other->watches, i);
        watch_merge(profile_watch(profile, watch->name, watch->kind, watch->bits), watch);
    }
}

Profile *profile_new_like(const Profile *profile)
{
    Profile *like = profile_new();
    like->method = g_strdup(profile->method);
    like->elapsed = profile->elapsed;
    like->stacks = profile_has_stacks(profile);
    like->selection = g_strdup(profile->selection);
    merge_fingerprints(like, profile);
    merge_work(like, profile);
    return like;
}

/* Notes what only one of two runs has measured, before they become one. */
static void mark_partial(Profile *profile, const Profile *other)
{
    if (profile_time(profile) == 0 || profile_time(other) == 0)
        return;
    profile->passes.partial |= !profile->passes.work.used != !other->passes.work.used;
    for (unsigned i = 0; i < profile->watches->len; i++) {
        Watch *watch = g_ptr_array_index(profile->watches, i);
        watch->partial |= !profile_find_watch(other, watch->name);
    }
    for (unsigned i = 0; i < other->watches->len; i++) {
        const Watch *watch = g_ptr_array_index(other->watches, i);
        Watch *sum = profile_watch(profile, watch->name, watch->kind, watch->bits);
        sum->partial |= sum->readings == 0;
    }
    const Profile *uncounted = profile_has_calls(other) ? profile : other;
    if (profile_has_calls(profile) != profile_has_calls(other))
        profile->time_without_calls += profile_time(uncounted) - uncounted->time_without_calls;
}

static void merge_selection(Profile *profile, const char *selection)
{
    if (!selection || g_strcmp0(profile->selection, selection) == 0)
        return;
    g_autofree char *before = profile->selection;
    profile->selection =
        before ? g_strconcat(before, " or ", selection, NULL) : g_strdup(selection);
}

void profile_merge(Profile *profile, const Profile *other)
{
    mark_partial(profile, other);
    g_autofree unsigned *core_indexes = g_new(unsigned, other->cores->len);
    for (unsigned i = 0; i < other->cores->len; i++)
        core_indexes[i] = profile_add_core(profile, profile_core(other, i));

    merge_method(profile, other->method);
    profile->elapsed += other->elapsed;
    merge_entries(profile, other, core_indexes);
    profile_merge_calls(profile, other);
    merge_work(profile, other);
    merge_selection(profile, other->selection);
    merge_fingerprints(profile, other);
}
