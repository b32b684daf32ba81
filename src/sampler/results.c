/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/results.h"

#include "sampler/dealer.h"

/* Firmware that zeroes the cycle counter makes it step back; this often, and it tells nothing. */
#define MOST_STEPS_BACK 0.1

typedef struct {
    const Target *target;
    bool sees_sleep;
    SleepWatch *sleep; /* for a source that glances; else empty */
    Dealer dealer;

    bool has_counter;
    uint32_t counter; /* its last reading */
    uint64_t cycles;
    Nanoseconds cycles_time; /* in which they were counted */
    uint64_t steps, steps_back;
} CoreState;

struct Results {
    GMutex mutex;
    GRand *random;
    const char *method;
    GArray *cores; /* CoreState, numbered as in the profile */
    Profile *profile;
    Nanoseconds start, end; /* 0 until then */
};

#define RESULTS_LOCKED(results)                                                                    \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(results)->mutex)

static CoreState *state_of(const Results *results, unsigned core)
{
    return &g_array_index(results->cores, CoreState, core);
}

Results *results_new(void)
{
    Results *results = g_new0(Results, 1);
    g_mutex_init(&results->mutex);
    results->random = g_rand_new();
    results->cores = g_array_new(false, true, sizeof(CoreState));
    results->profile = profile_new();
    return results;
}

void results_free(Results *results)
{
    profile_free(results->profile);
    for (unsigned i = 0; i < results->cores->len; i++)
        sleep_watch_free(state_of(results, i)->sleep);
    g_array_unref(results->cores);
    g_rand_free(results->random);
    g_mutex_clear(&results->mutex);
    g_free(results);
}

static unsigned start_core(Results *results, const Target *target, bool sees_sleep,
                           SleepWatch *sleep)
{
    unsigned index = profile_core_index(results->profile, target->name);
    ProfileCore *core = profile_core(results->profile, index);
    core->architecture = g_strdup(target->arch ? target->arch->name : NULL);
    core->address_size = target->address_size;
    core->endian = target->endian;
    g_array_set_size(results->cores, MAX(results->cores->len, index + 1));
    g_array_index(results->cores, CoreState, index) =
        (CoreState){.target = target, .sees_sleep = sees_sleep, .sleep = sleep};
    return index;
}

static const char *join_methods(const char *first, const char *second)
{
    return !first || g_str_equal(first, second) ? second : MIXED_METHOD;
}

unsigned results_add_core(Results *results, const Source *source, const char *method)
{
    RESULTS_LOCKED(results);
    results->method = join_methods(results->method, method);
    return start_core(results, source->target, source->sees_sleep, sleep_watch_new());
}

const SleepWatch *results_sleep_watch(const Results *results, unsigned core)
{
    return state_of(results, core)->sleep;
}

void results_start_clock(Results *results)
{
    RESULTS_LOCKED(results);
    results->start = clock_now();
}

void results_stop_clock(Results *results)
{
    RESULTS_LOCKED(results);
    results->end = clock_now();
}

static Nanoseconds elapsed(const Results *results)
{
    return results->start ? (results->end ? results->end : clock_now()) - results->start : 0;
}

static void count_sample(Results *results, unsigned core, const Sample *sample, unsigned group)
{
    SampleKey key = {.kind = sample->has_pc ? SAMPLE_BUSY : SAMPLE_INVALID,
                     .core = core,
                     .exception =
                         sample->has_exception ? (int)sample->exception : EXCEPTION_NOT_MEASURED,
                     .handler = sample->handler,
                     .task = sample->task,
                     .idle_task = sample->idle_task,
                     .depth = sample->has_pc,
                     .stack = &sample->pc};
    if (sample->asleep)
        key.kind = SAMPLE_ASLEEP;
    if (sample->stack) {
        key.stack = sample->stack;
        key.depth = sample->depth;
        key.cut = sample->cut;
    }
    profile_count(results->profile, &key, group);
}

static void count_samples(Results *results, unsigned core, const Burst *burst, Nanoseconds duration)
{
    Dealer *dealer = &state_of(results, core)->dealer;
    unsigned group = dealer_deal(dealer, results->random, duration);
    for (unsigned i = 0; i < burst->samples->len; i++)
        count_sample(results, core, &g_array_index(burst->samples, Sample, i), group);
}

/* The counter is only ever read. The stretches where it was seen to run stand for all the time. */
static void count_cycles(CoreState *state, ProfileCore *core, const Burst *burst, Nanoseconds time,
                         bool follows_on)
{
    if (follows_on && state->has_counter && burst->has_cycles && !burst->unsettled) {
        uint32_t step = burst->cycles - state->counter;
        state->steps++;
        state->steps_back += step > INT32_MAX;
        if (step <= INT32_MAX) {
            state->cycles += step;
            state->cycles_time += time;
        }
    }
    state->has_counter = burst->has_cycles && !burst->unsettled;
    state->counter = burst->cycles;

    core->cycles = NOT_MEASURED;
    if (state->cycles > 0 && state->cycles_time > 0 &&
        (double)state->steps_back <= MOST_STEPS_BACK * (double)state->steps)
        core->cycles =
            (int64_t)((double)state->cycles * (double)core->time / (double)state->cycles_time);
}

void results_add_burst(Results *results, unsigned core, const Burst *burst, Nanoseconds duration,
                       bool follows_on)
{
    RESULTS_LOCKED(results);
    /* A burst that was under way at a reset counts whole, so the clock starts with it. */
    results->start = MIN(results->start, clock_now() - duration);
    count_samples(results, core, burst, duration);
    sleep_watch_add(state_of(results, core)->sleep, burst);
    ProfileCore *totals = profile_core(results->profile, core);
    Nanoseconds stopped = MIN(burst->stopped, duration);
    totals->time += duration - stopped;
    totals->stopped += stopped;
    totals->halts += burst->halts;
    totals->lost += burst->lost;
    count_cycles(state_of(results, core), totals, burst, duration - stopped, follows_on);
}

void results_reset(Results *results)
{
    RESULTS_LOCKED(results);
    profile_free(results->profile);
    results->profile = profile_new();
    for (unsigned i = 0; i < results->cores->len; i++) {
        const CoreState *state = state_of(results, i);
        start_core(results, state->target, state->sees_sleep, state->sleep);
    }
    results->start = results->end ? results->end : clock_now();
}

static bool knows_sleep(const Results *results, unsigned core)
{
    const CoreState *state = state_of(results, core);
    return state->sees_sleep || sleep_watch_is_sure(state->sleep);
}

/* With what is known by now of where the core sleeps. */
static SampleKind kind_of(const void *results, const SampleKey *key)
{
    const SleepWatch *sleep = state_of(results, key->core)->sleep;
    bool asleep = sleep_watch_says_asleep(sleep, key->depth > 0, key->depth ? key->stack[0] : 0);
    return asleep && sleep_watch_is_sure(sleep) ? SAMPLE_ASLEEP : key->kind;
}

void results_sum_status(Results *results, ProfilerStatus *status)
{
    RESULTS_LOCKED(results);
    uint64_t by_kind[SAMPLE_INVALID + 1] = {0};
    for (unsigned i = 0; i < results->profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(results->profile, i);
        by_kind[kind_of(results, &entry->key)] += entry->samples;
    }
    bool sleep_measured = true;
    for (unsigned i = 0; i < results->profile->cores->len; i++) {
        const ProfileCore *core = profile_core(results->profile, i);
        status->time += core->time;
        status->stopped += core->stopped;
        status->samples += core->samples;
        status->lost += core->lost;
        status->halts += core->halts;
        sleep_measured &= knows_sleep(results, i);
    }
    if (!sleep_measured || (status->method && status->asleep == NOT_MEASURED))
        status->asleep = NOT_MEASURED;
    else
        status->asleep = MAX(status->asleep, 0) + (int64_t)by_kind[SAMPLE_ASLEEP];
    status->method = join_methods(status->method, results->method);
    status->elapsed += elapsed(results);
    status->core_elapsed += elapsed(results) * results->cores->len;
    status->invalid += by_kind[SAMPLE_INVALID];
}

void results_merge_into(Results *results, Profile *profile)
{
    RESULTS_LOCKED(results);
    g_free(results->profile->method);
    results->profile->method = g_strdup(results->method);
    results->profile->elapsed = elapsed(results);
    profile_share_time(results->profile);
    for (unsigned i = 0; i < results->cores->len; i++)
        profile_core(results->profile, i)->sleep_measured = knows_sleep(results, i);
    profile_merge_as(profile, results->profile, kind_of, results);
}

static int hotter_first(const void *a, const void *b)
{
    const ProfileEntry *left = *(ProfileEntry *const *)a, *right = *(ProfileEntry *const *)b;
    return (left->samples < right->samples) - (left->samples > right->samples);
}

GArray *results_hottest(Results *results, unsigned core, unsigned limit)
{
    RESULTS_LOCKED(results);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (unsigned i = 0; i < results->profile->entries->len; i++) {
        ProfileEntry *entry = profile_entry_at(results->profile, i);
        if (entry->key.core == core && entry->key.depth > 0)
            g_ptr_array_add(entries, entry);
    }
    g_ptr_array_sort(entries, hotter_first);
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < MIN(entries->len, limit); i++)
        g_array_append_vals(addresses, ((ProfileEntry *)entries->pdata[i])->key.stack, 1);
    return addresses;
}

void results_add_witness(Results *results, const CodeWitness *witness)
{
    RESULTS_LOCKED(results);
    g_array_append_vals(results->profile->witnesses, witness, 1);
}

void results_add_calls(Results *results, const Profile *calls)
{
    RESULTS_LOCKED(results);
    profile_merge_calls(results->profile, calls);
}
