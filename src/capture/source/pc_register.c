/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples from a PC sample register, which the core does not notice. */
#include "capture/source.h"

/* A core may have no address to give while it sleeps, so the trial waits for it to wake. */
#define TRIAL_ROUNDS 40
#define TRIAL_READS 64

/* Sleep checks take under 1 % of the link, except for a few bursts while much is unknown. */
#define WORDS_PER_SLEEP_CHECK 1024
#define SLEEP_CHECKS_A_SECOND 100
#define EXTRA_CHECK_FACTOR 16

/* The PC, the status and the PC again, each from a new address. */
#define ACCESSES_PER_SLEEP_CHECK 7

/* A context word is at another address than the last: the address, the read, and its result. */
#define ACCESSES_PER_CONTEXT_WORD 3

typedef struct {
    Source source;
    const PcRegisterOps *ops;
    const BatchOps *batches;
    LinkTraits link;
    double rate;
    unsigned words;       /* of one PC */
    unsigned since_check; /* samples */
    bool told_of_ban;
} PcRegister;

static bool prepare(Source *source, GError **error)
{
    PcRegister *reg = (PcRegister *)source;
    reg->link = reg->batches->traits(source->target);
    unsigned context = source_context_words(source);
    unsigned accesses = context ? ACCESSES_PER_CONTEXT_WORD * (context + 1) : reg->words;
    source->cost = (SampleCost){.wire_time = accesses * reg->batches->access_time(source->target),
                                .frame = reg->link.frame,
                                .max_samples = reg->link.max_batch_reads,
                                .reads_context = context > 0};
    return reg->ops->prepare(source->target, error);
}

/* Encoding. */

/* A check hides some code, so checks at a fixed interval could keep step with the firmware. */
static unsigned samples_per_check(const PcRegister *reg)
{
    double samples = (double)WORDS_PER_SLEEP_CHECK / (1 + source_context_words(&reg->source));
    if (reg->rate > 0)
        samples = MIN(samples, reg->rate / SLEEP_CHECKS_A_SECOND);
    if (sleep_detector_needs_more_checks(reg->source.request.sleep))
        samples /= EXTRA_CHECK_FACTOR;
    samples *= g_random_double_range(0.5, 1.5);
    return (unsigned)MAX(samples, 1);
}

static void add_sleep_check(PcRegister *reg, Burst *burst)
{
    Target *target = burst->target;
    reg->ops->add_reads(target, burst->batch, ACCESS_READ, 1);
    reg->batches->add_poll(target, burst->batch);
    reg->ops->add_reads(target, burst->batch, ACCESS_READ, 1);
    burst_add_step(burst, STEP_SLEEP_CHECK,
                   ACCESSES_PER_SLEEP_CHECK * reg->batches->access_time(target), 0, 0);
    reg->since_check = 0;
}

/* With context words, each sample has a reading of them on both sides. */
static void add_samples(PcRegister *reg, Burst *burst, unsigned count, Nanoseconds weight)
{
    const GArray *context = reg->source.request.context_words;
    batch_read_each(burst->batch, context);
    for (unsigned i = 0; i < (context ? count : 1); i++) {
        reg->ops->add_reads(burst->target, burst->batch, ACCESS_SAMPLE, context ? 1 : count);
        batch_read_each(burst->batch, context);
    }
    burst_add_step(burst, STEP_SAMPLES, count * reg->source.cost.wire_time, count, weight);
    reg->since_check += count;
}

static bool submit(Source *source, Burst *burst, GError **error)
{
    PcRegister *reg = (PcRegister *)source;
    bool checks = reg->batches->polls_sleep, streams = reg->link.streams_reads;
    unsigned interval = checks ? samples_per_check(reg) : UINT_MAX;
    /* Breaking off a stream of reads takes round trips, so there the check waits for the end. */
    bool checks_within = checks && (!streams || source->request.context_words);
    if (!burst_begin(burst, error))
        return false;
    if (burst->plan.resumes && (streams || reg->link.unbatched))
        burst->length = burst->outcome.unsampled = source->round_trip;

    for (unsigned i = 0; i < burst->plan.clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        if (cluster->delay)
            burst_add_delay(burst, cluster->delay);
        for (unsigned left = cluster->count, part; left > 0; left -= part) {
            if (checks_within && reg->since_check >= interval) {
                add_sleep_check(reg, burst);
                interval = samples_per_check(reg);
            }
            part = checks_within ? MIN(left, interval - reg->since_check) : left;
            add_samples(reg, burst, part, cluster->weight);
        }
    }
    if (checks && burst->count > 0 && reg->since_check >= interval / 2)
        add_sleep_check(reg, burst);
    burst_add_end(burst, source->request.value_words);
    reg->batches->submit(source->target, burst->batch);
    return true;
}

/* Decoding. */

static void decode_sleep_check(const PcRegister *reg, Burst *burst, const Step *step)
{
    const uint32_t *words = burst_words(burst, step->first_word, step->words);
    if (!words)
        return;
    CoreStatus status = reg->batches->decode_poll(burst->target, words[reg->words]);
    Nanoseconds middle = step->offset + step->duration / 2;
    if (!status.running || status.locked_up) {
        burst_note_stopped(burst, middle);
        return;
    }
    burst_note_running(burst, middle);
    SleepCheck check = {.asleep = status.asleep,
                        .same_pc =
                            !memcmp(words, words + reg->words + 1, reg->words * sizeof *words)};
    check.has_pc = reg->ops->decode(burst->target, words, &check.pc) == PC_VALID;
    g_array_append_val(burst->outcome.sleep_checks, check);
}

static void decode_samples(const PcRegister *reg, Burst *burst, const Step *step)
{
    unsigned context = (step->words - step->count * reg->words) / (step->count + 1);
    Nanoseconds each = step->duration / step->count;
    for (unsigned i = 0; i < step->count && !burst->outcome.core_stopped; i++) {
        size_t index = step->first_word + (size_t)i * (context + reg->words);
        const uint32_t *words = burst_words(burst, index, 2 * context + reg->words);
        if (!words)
            return;
        Sample sample = {.time = step->offset + i * each + each / 2, .weight = step->weight};
        sample.has_pc = reg->ops->decode(burst->target, words + context, &sample.pc) == PC_VALID;
        if (context) {
            sample.before = burst_keep_reading(burst, words, context);
            sample.after = burst_keep_reading(burst, words + context + reg->words, context);
        }
        (sample.has_pc ? burst_note_running : burst_note_doubt)(burst, sample.time);
        burst_add_sample(burst, sample);
    }
}

static void decode_step(void *reg, Burst *burst, const Step *step)
{
    (step->kind == STEP_SAMPLES ? decode_samples : decode_sleep_check)(reg, burst, step);
}

static void warn_of_ban(PcRegister *reg, const char *forbidden)
{
    if (forbidden && !reg->told_of_ban)
        g_warning("[%s] the chip forbids sampling of %s; such samples count as invalid",
                  reg->source.target->name, forbidden);
    reg->told_of_ban |= forbidden != NULL;
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    PcRegister *reg = (PcRegister *)source;
    Outcome *outcome = &burst->outcome;
    bool complete = reg->batches->collect(source->target, burst->batch, error);
    burst_decode(burst, decode_step, reg);
    if (outcome->status.spoils_samples) {
        g_array_set_size(outcome->samples, 0);
        g_array_set_size(outcome->sleep_checks, 0);
    }
    if (!complete || outcome->status.spoils_samples)
        outcome->lost = burst->count - outcome->samples->len;
    else if (!outcome->core_stopped && outcome->doubtful_from > 0)
        warn_of_ban(reg, outcome->status.forbidden);
    return complete;
}

/* Opening. */

/* Sets *decided if the reads, or the core's state, leave no doubt that the register works. */
static bool try_reads(PcRegister *reg, bool *decided, GError **error)
{
    Target *target = reg->source.target;
    g_autoptr(Batch) batch = batch_new();
    reg->batches->add_poll(target, batch);
    reg->ops->add_reads(target, batch, ACCESS_READ, TRIAL_READS);
    size_t end = batch->reads;
    reg->batches->add_status(target, batch);
    reg->batches->submit(target, batch);
    if (!reg->batches->collect(target, batch, error))
        return false;

    const uint32_t *words = &g_array_index(batch->words, uint32_t, 0);
    CoreStatus before = reg->batches->decode_poll(target, words[0]);
    CoreStatus after = reg->batches->decode_status(target, words + end, batch->reads - end);
    bool implemented = false;
    for (size_t i = 1; i < end && !*decided; i += reg->words) {
        uint64_t pc;
        PcReading reading = reg->ops->decode(target, words + i, &pc);
        implemented |= reading != PC_UNIMPLEMENTED;
        *decided = reading == PC_VALID;
    }
    /* Some chips answer every read with zero while they sleep. */
    if (!implemented && !before.asleep && !after.asleep)
        return fail(error, ERROR_UNSUPPORTED, "this core has no PC sample register (%s)",
                    reg->ops->name);
    /* What forbids sampling forbids halting too, so there is nothing better to turn to. */
    warn_of_ban(reg, *decided ? NULL : after.forbidden);
    *decided |= !after.running || after.locked_up || after.forbidden;
    return true;
}

/* No ID register can be trusted to tell whether the register works; only reading it does. */
static bool try_out(PcRegister *reg, bool must_work, GError **error)
{
    bool decided =
        reg->source.target->state != TARGET_RUNNING && reg->source.target->state != TARGET_HALTED;
    for (unsigned round = 0; round < TRIAL_ROUNDS && !decided; round++) {
        clock_sleep(round ? MILLISECOND : 0);
        if (!try_reads(reg, &decided, error))
            return false;
    }
    return decided || !must_work ||
           fail(error, ERROR_UNSUPPORTED, "this core's PC sample register gives no addresses");
}

static bool open_source(Source *source, const CaptureOptions *options, GError **error)
{
    PcRegister *reg = (PcRegister *)source;
    Target *target = source->target;
    reg->ops = target->type->pc_register;
    reg->batches = target->type->batches;
    reg->rate = options->rate;
    reg->since_check = UINT_MAX / 2;
    if (target->type->no_pc_register)
        return fail(error, ERROR_UNSUPPORTED, "%s", target->type->no_pc_register);
    if (!target_can(target, reg->ops, "be sampled that way", error))
        return false;
    if ((options->tasks || options->watches[0]) && !reg->batches->reads_memory)
        return fail(error, ERROR_UNSUPPORTED, "its %s can be read only while it is halted",
                    options->tasks ? "task" : "variables");
    if (!reg->ops->open(target, error))
        return false;

    g_autoptr(Batch) one = batch_new();
    reg->ops->add_reads(target, one, ACCESS_READ, 1);
    reg->words = one->reads;
    if (prepare(source, error) && try_out(reg, capture_method_is_automatic(options), error))
        return true;
    reg->ops->close(target, NULL);
    return false;
}

static bool close_source(Source *source, GError **error)
{
    return ((PcRegister *)source)->ops->close(source->target, error);
}

const Method pc_register_method = {
    .name = "pcsr",
    .description = "through its PC sample register, without halting it",
    .size = sizeof(PcRegister),
    .open = open_source,
    .prepare = prepare,
    .submit = submit,
    .collect = collect,
    .close = close_source,
};
