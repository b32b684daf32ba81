/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/summary.h"

#include "symbol/image.h"

/* Cores mostly lose contact in deep sleep, so beyond this part of the time the load is unknown. */
#define MOST_LOST_CONTACT 0.01

/* The file whose code tells whether the entry slept, or NULL. */
static const Image *image_to_infer_from(const Profile *profile, const Symbols *symbols,
                                        const SampleKey *key)
{
    if (key->kind != SAMPLE_BUSY || key->depth == 0 ||
        profile_core(profile, key->core)->sleep_measured)
        return NULL;
    const Image *image = symbols_image(symbols, key->stack[0]);
    return image && image_code(image, key->stack[0], 1) && image->arch->waits ? image : NULL;
}

bool entry_asleep(const Profile *profile, const Symbols *symbols, const ProfileEntry *entry)
{
    const Image *image = image_to_infer_from(profile, symbols, &entry->key);
    if (image)
        return image_waits_at(image, entry->key.stack[0]);
    return entry->key.kind == SAMPLE_ASLEEP;
}

bool can_infer_sleep(const Profile *profile, const Symbols *symbols, const ProfileEntry *entry)
{
    return image_to_infer_from(profile, symbols, &entry->key) != NULL;
}

/* Only an idle task runs these, so they tell of it without -tasks. */
static const char *const idle_functions[] = {
    /* FreeRTOS */
    "prvIdleTask",
    "prvPassiveIdleTask",
    "prvCheckTasksWaitingTermination",
    "prvGetExpectedIdleTime",
    "vPortSuppressTicksAndSleep",
    "eTaskConfirmSleepModeStatus",
    "vApplicationIdleHook",
    "vApplicationPassiveIdleHook",
    /* ESP-IDF, which leaves out the WFI while a debugger is attached */
    "esp_vApplicationIdleHook",
    "esp_cpu_wait_for_intr",
    /* Zephyr, ThreadX, RTX and uC/OS */
    "arch_cpu_idle",
    "_tx_thread_schedule",
    "osRtxIdleThread",
    "OS_IdleTask",
    "OS_TaskIdle",
    NULL,
};

bool entry_idle(Symbols *symbols, const ProfileEntry *entry)
{
    const SampleKey *key = &entry->key;
    if (key->idle_task && !in_interrupt(key->task, key->exception))
        return true;
    if (key->depth == 0)
        return false;
    Frames frames = symbols_frames_without_lines(symbols, key->stack[0]);
    return frames.count > 0 &&
           g_strv_contains(idle_functions, frames.frame[frames.count - 1].function);
}

static SleepKnowledge sleep_knowledge(const Profile *profile, const Symbols *symbols)
{
    bool measured = profile->cores->len > 0, known = measured;
    for (unsigned i = 0; i < profile->cores->len; i++) {
        const ProfileCore *core = profile_core(profile, i);
        measured &= core->sleep_measured;
        known &= core->sleep_measured || core->sleep_inferred;
    }
    if (known)
        return measured ? SLEEP_MEASURED : SLEEP_INFERRED;

    /* A file without `sleep_inferred` tells by its samples. But in a sum of several methods, one
     * may have measured the sleep that the other missed. */
    bool one_method = g_strcmp0(profile->method, MIXED_METHOD) != 0;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(profile->entries, i);
        bool inferred_when_saved =
            one_method && entry->key.kind == SAMPLE_ASLEEP && entry->key.depth > 0;
        if (inferred_when_saved || can_infer_sleep(profile, symbols, entry))
            return SLEEP_INFERRED;
    }
    return SLEEP_NOT_MEASURED;
}

static void add_cores(Summary *summary, const Profile *profile)
{
    bool cycles_measured = profile->cores->len > 0;
    for (unsigned i = 0; i < profile->cores->len; i++) {
        const ProfileCore *core = profile_core(profile, i);
        summary->seconds += to_seconds(core->time);
        summary->stopped += to_seconds(core->stopped);
        for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
            summary->gaps[cause] += to_seconds(core->gaps[cause]);
        summary->excluded += to_seconds(core->excluded);
        summary->lost += core->lost;
        summary->halts += core->halts;
        cycles_measured &= core->cycles >= 0 &&
                           !__builtin_add_overflow(summary->cycles, core->cycles, &summary->cycles);
    }
    if (!cycles_measured)
        summary->cycles = NOT_MEASURED;
    if (summary->seconds > 0)
        summary->rate = summary->samples / summary->seconds;
    if (summary->elapsed > 0 && summary->cores > 0)
        summary->stopped_percent = 100 * summary->stopped / (summary->elapsed * summary->cores);
}

/* The load is that of the sampled time. The rest may have been all busy, or all idle. */
static void estimate_load(Summary *summary)
{
    double sampled = summary->seconds - summary->unsampled.seconds;
    double lost_contact = summary->gaps[GAP_LINK], all = summary->seconds + lost_contact;
    summary->load = summary->busy;
    summary->knows_load = summary_tells_busy_from_idle(summary) && summary->samples > 0 &&
                          summary->excluded == 0 && lost_contact <= MOST_LOST_CONTACT * all;
    if (sampled <= 0 || sampled >= all)
        return;
    double percent = summary->load.percent *= summary->seconds / sampled;
    summary->load.error += MAX(percent, 100 - percent) * (1 - sampled / all);
    summary->load = share_within_bounds(summary->load);
}

Summary summary_of(const Profile *profile, Symbols *symbols, const Whole *whole)
{
    Tally busy = {0}, idle = {0}, asleep = {0}, invalid = {0}, unsampled = {0};
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(profile->entries, i);
        if (entry->key.kind == SAMPLE_INVALID)
            tally_add(&invalid, entry, whole);
        else if (entry->key.kind == SAMPLE_UNSAMPLED)
            tally_add(&unsampled, entry, whole);
        else if (entry_asleep(profile, symbols, entry))
            tally_add(&asleep, entry, whole);
        else if (entry_idle(symbols, entry))
            tally_add(&idle, entry, whole);
        else
            tally_add(&busy, entry, whole);
    }

    Summary summary = {
        .method = profile->method,
        .cores = profile->cores->len,
        .has_calls = profile_has_calls(profile),
        .call_coverage = profile_call_coverage(profile),
        .has_stacks = profile_has_stacks(profile),
        .selection = profile->selection,
        .passes = &profile->passes,
        .watches = profile->watches,
        .call_gaps = profile->call_gaps,
        .groups = whole->groups,
        .elapsed = to_seconds(profile->elapsed),
        .samples = whole->all.samples,
        .busy = share_of(&busy, whole),
        .idle = share_of(&idle, whole),
        .asleep = share_of(&asleep, whole),
        .invalid = share_of(&invalid, whole),
        .unsampled = share_of(&unsampled, whole),
        .sleep = sleep_knowledge(profile, symbols),
    };
    add_cores(&summary, profile);
    estimate_load(&summary);
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        summary.cut += entry->key.cut ? entry->samples : 0;
        summary.stackless += entry->key.stackless ? to_seconds(entry->time) : 0;
    }
    return summary;
}
