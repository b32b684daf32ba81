/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "profile/profile.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>

#define SLAB_SIZE (256 << 10)

const char *const gap_names[GAP_CAUSE_COUNT] = {
    [GAP_HALTED] = "halted",   [GAP_SEMIHOSTING] = "semihosting",
    [GAP_RESET] = "reset",     [GAP_LOCKUP] = "lockup",
    [GAP_LINK] = "link",       [GAP_HOST] = "host",
    [GAP_OUTSIDE] = "outside",
};

/* Fibonacci hashing, folded so that the high bits of an address count too. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static guint key_hash(const void *data)
{
    const SampleKey *key = data;
    uint64_t hash = mix(key->core, (uint64_t)key->exception << 32 | key->kind << 1 | key->cut);
    if (key->task)
        hash = mix(hash, g_str_hash(key->task));
    for (unsigned i = 0; i < key->depth; i++)
        hash = mix(hash, key->stack[i]);
    return hash;
}

static gboolean key_equal(const void *left, const void *right)
{
    const SampleKey *a = left, *b = right;
    return a->depth == b->depth && a->kind == b->kind && a->core == b->core &&
           a->exception == b->exception && a->handler == b->handler &&
           a->idle_task == b->idle_task && a->cut == b->cut && a->stackless == b->stackless &&
           g_strcmp0(a->task, b->task) == 0 &&
           (a->depth == 0 || memcmp(a->stack, b->stack, a->depth * sizeof *a->stack) == 0);
}

/* Entries die together, and freeing them one by one would take a tenth of a report's time. */
static void *take_room(Profile *profile, size_t size)
{
    size += -size % alignof(ProfileEntry);
    if (size > profile->room_size) {
        profile->room_size = MAX(size, SLAB_SIZE);
        profile->room = g_malloc0(profile->room_size);
        g_ptr_array_add(profile->slabs, profile->room);
    }
    profile->room_size -= size;
    profile->room += size;
    return profile->room - size;
}

/* One piece holds the entry, its stack and its task's name. */
static ProfileEntry *entry_new(Profile *profile, const SampleKey *key)
{
    size_t stack_size = key->depth * sizeof *key->stack;
    size_t task_size = key->task ? strlen(key->task) + 1 : 0;
    ProfileEntry *entry = take_room(profile, sizeof *entry + stack_size + task_size);
    char *tail = (char *)(entry + 1);

    entry->key = *key;
    entry->key.stack = key->depth ? memcpy(tail, key->stack, stack_size) : NULL;
    if (key->task)
        entry->key.task = memcpy(tail + stack_size, key->task, task_size);
    return entry;
}

static void core_free(void *data)
{
    ProfileCore *core = data;
    g_free(core->name);
    g_free(core->architecture);
    g_free(core);
}

static void watch_free(void *data)
{
    Watch *watch = data;
    g_free(watch->name);
    g_free(watch);
}

Profile *profile_new(void)
{
    Profile *profile = g_new0(Profile, 1);
    profile->cores = g_ptr_array_new_with_free_func(core_free);
    profile->entries = g_ptr_array_new();
    profile->slabs = g_ptr_array_new_with_free_func(g_free);
    profile->arcs = g_array_new(false, false, sizeof(ProfileArc));
    profile->timings = g_array_new(false, false, sizeof(ProfileTiming));
    profile->fingerprints = g_array_new(false, false, sizeof(CodeFingerprint));
    profile->watches = g_ptr_array_new_with_free_func(watch_free);
    profile->entry_by_key = g_hash_table_new(key_hash, key_equal);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    g_hash_table_unref(profile->entry_by_key);
    g_free(profile->selection);
    g_ptr_array_unref(profile->watches);
    g_array_unref(profile->fingerprints);
    g_array_unref(profile->timings);
    g_array_unref(profile->arcs);
    g_ptr_array_unref(profile->entries);
    g_ptr_array_unref(profile->slabs);
    g_ptr_array_unref(profile->cores);
    g_free(profile->method);
    g_free(profile);
}

unsigned profile_core_index(Profile *profile, const char *name)
{
    for (unsigned i = 0; i < profile->cores->len; i++)
        if (g_str_equal(profile_core(profile, i)->name, name))
            return i;

    ProfileCore *core = g_new0(ProfileCore, 1);
    core->name = g_strdup(name);
    core->cycles = NOT_MEASURED;
    g_ptr_array_add(profile->cores, core);
    return profile->cores->len - 1;
}

ProfileEntry *profile_entry(Profile *profile, const SampleKey *key)
{
    /* An entry begins with its key, so the table is a set of entries. */
    G_STATIC_ASSERT(offsetof(ProfileEntry, key) == 0);

    ProfileEntry *entry = g_hash_table_lookup(profile->entry_by_key, key);
    if (!entry) {
        entry = entry_new(profile, key);
        g_ptr_array_add(profile->entries, entry);
        g_hash_table_add(profile->entry_by_key, entry);
    }
    return entry;
}

ProfileEntry *profile_add_sample(Profile *profile, const SampleKey *key, Nanoseconds weight)
{
    ProfileEntry *entry = profile_entry(profile, key);
    ProfileCore *core = profile_core(profile, key->core);
    unsigned count = key->kind != SAMPLE_UNSAMPLED;
    entry->samples += count;
    entry->time += weight;
    core->samples += count;
    core->time += weight;
    return entry;
}

static Nanoseconds time_in_groups(const ProfileEntry *entry)
{
    Nanoseconds time = 0;
    for (unsigned group = 0; group < PROFILE_GROUPS; group++)
        time += entry->groups[group];
    return time;
}

void entry_set_groups(ProfileEntry *entry, const double amounts[PROFILE_GROUPS])
{
    double all = 0, seen = 0;
    for (unsigned group = 0; group < PROFILE_GROUPS; group++)
        all += amounts[group];
    Nanoseconds given = 0;
    for (unsigned group = 0; group < PROFILE_GROUPS && all > 0; group++) {
        seen += amounts[group];
        Nanoseconds due = seen == all ? entry->time : llround(seen / all * (double)entry->time);
        entry->groups[group] = due - given;
        given = due;
    }
}

void entry_scale_groups(ProfileEntry *entry)
{
    double amounts[PROFILE_GROUPS];
    for (unsigned group = 0; group < PROFILE_GROUPS; group++)
        amounts[group] = (double)entry->groups[group];
    entry_set_groups(entry, amounts);
}

Watch *profile_watch(Profile *profile, const char *name, WatchKind kind, unsigned bits)
{
    for (unsigned i = 0; i < profile->watches->len; i++) {
        Watch *watch = g_ptr_array_index(profile->watches, i);
        if (g_str_equal(watch->name, name) && watch->kind == kind && watch->bits == bits)
            return watch;
    }
    Watch watch = {.name = g_strdup(name), .kind = kind, .bits = bits};
    g_ptr_array_add(profile->watches, g_memdup2(&watch, sizeof watch));
    return g_ptr_array_index(profile->watches, profile->watches->len - 1);
}

void profile_scale_time(Profile *profile, unsigned core, Nanoseconds time)
{
    double weights = (double)MAX(profile_core(profile, core)->time, 1), sum = 0;
    Nanoseconds given = 0;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        ProfileEntry *entry = profile_entry_at(profile, i);
        if (entry->key.core != core)
            continue;
        /* Rounding the running sum, and not each part, leaves no remainder. */
        sum += (double)entry->time;
        entry->time = (sum < weights ? (Nanoseconds)(sum / weights * (double)time) : time) - given;
        given += entry->time;
        entry_scale_groups(entry);
    }
    profile_core(profile, core)->time = time;
}

bool profile_has_groups(const Profile *profile)
{
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        if (time_in_groups(entry) != entry->time)
            return false;
    }
    return true;
}

const Watch *profile_find_watch(const Profile *profile, const char *name)
{
    for (unsigned i = 0; i < profile->watches->len; i++)
        if (g_str_equal(((const Watch *)profile->watches->pdata[i])->name, name))
            return profile->watches->pdata[i];
    return NULL;
}

bool profile_has_stacks(const Profile *profile)
{
    for (unsigned i = 0; i < profile->entries->len && !profile->stacks; i++)
        if (profile_entry_at(profile, i)->key.depth > 1)
            return true;
    return profile->stacks;
}

uint64_t profile_samples(const Profile *profile)
{
    uint64_t samples = 0;
    for (unsigned i = 0; i < profile->cores->len; i++)
        samples += profile_core(profile, i)->samples;
    return samples;
}

Nanoseconds profile_time(const Profile *profile)
{
    Nanoseconds time = 0;
    for (unsigned i = 0; i < profile->cores->len; i++)
        time += profile_core(profile, i)->time;
    return time;
}

double profile_period(const Profile *profile)
{
    return MAX((double)profile_time(profile) / MAX(profile_samples(profile), 1), 1);
}

double profile_entry_cycles(const ProfileCore *core, const ProfileEntry *entry)
{
    Nanoseconds clocked = core->time - core->unclocked;
    if (clocked <= 0 || (core->unclocked > 0 && entry->key.kind == SAMPLE_ASLEEP))
        return 0;
    return (double)core->cycles * (double)entry->time / (double)clocked;
}
