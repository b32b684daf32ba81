/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples by halting. A core that answers at once gets blind batches: halt, read the PC and resume,
 * many times over, all checked afterwards. Otherwise, and whenever a blind resume could run over a
 * watchpoint or a vector catch, the host looks at the halted core before it resumes it.
 */
#include "target/cortex_m/halting.h"

/* A core that halts late misses the write to DCRSR; DCRDR then still holds this, and not a PC. */
#define NOT_A_PC 0xFFFFFFFFu

/* A blind sample's own reads, which the watched words follow; its accesses between halt and resume,
 * and its transfers in all. */
enum {
    STATUS_BEFORE,
    STATUS_HALTED,
    PC,
    WATCHED
};
#define ACCESSES_WHILE_HALTED 3
#define TRANSFERS_PER_SAMPLE 9

/* Out of the banked registers, and back to DHCSR. */
#define TRANSFERS_TO_LEAVE_WINDOW 2

/* Polled samples in a row that needed no polling, before the core is trusted; doubled on relapse.
 */
#define FIRST_PROBATION 3

static CortexM *core_of(const Halting *halting)
{
    return cortex_m(halting->source.target);
}

/*
 * DCRDR keeps the PC after the resume, unless firmware sends a message through it just then. That
 * small risk is taken only where each access is slow, to cut a quarter off the stop.
 */
static bool reads_pc_after_resume(const Halting *halting)
{
    return mem_ap_adapter(core_of(halting)->ap)->driver->memory && !halting->source.watched;
}

static size_t words_per_sample(const Halting *halting)
{
    return WATCHED + source_watched_words(&halting->source);
}

static Nanoseconds watching_time(const Halting *halting)
{
    unsigned words = source_watched_words(&halting->source);
    return words ? halting->transfer_time *
                       (TRANSFERS_PER_WATCHED_WORD * words + TRANSFERS_TO_LEAVE_WINDOW)
                 : 0;
}

static Nanoseconds blind_stop_time(const Halting *halting)
{
    unsigned accesses = ACCESSES_WHILE_HALTED - reads_pc_after_resume(halting);
    return (Nanoseconds)((double)halting->transfer_time *
                         mem_ap_transfers_across(core_of(halting)->ap, accesses)) +
           watching_time(halting);
}

static bool may_go_blind(const Halting *halting)
{
    return !halting->traps_armed && halting->prompt_samples >= halting->probation &&
           !mem_ap_adapter(core_of(halting)->ap)->unbatched;
}

static bool is_halted(uint32_t status)
{
    return (status & S_HALT) && (status & C_HALT);
}

static void add_sample(Burst *burst, uint32_t status_before, uint32_t pc, unsigned reading)
{
    burst_add_sample(burst, (Sample){pc & ~1u, .has_pc = true, .asleep = status_before & S_SLEEP,
                                     .before = reading, .after = reading});
}

/* Blind batches. */

static void submit_blind(Halting *halting, Burst *burst)
{
    cortex_m_begin_burst(burst);
    Batch *batch = burst->batch;
    for (unsigned i = 0; i < burst->clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        for (unsigned n = 0; n < cluster->count; n++) {
            batch_pause(batch, n == 0 ? cluster->pause : 0);
            batch_read(batch, DHCSR);
            batch_write(batch, DCRDR, NOT_A_PC);
            batch_write(batch, DHCSR, DHCSR_HALT);
            batch_write(batch, DCRSR, SELECT_PC);
            batch_read(batch, DHCSR);
            if (reads_pc_after_resume(halting)) {
                batch_write(batch, DHCSR, DHCSR_RUN);
                batch_read(batch, DCRDR);
            } else {
                batch_read(batch, DCRDR);
                source_read_watched(&halting->source, batch);
                batch_write(batch, DHCSR, DHCSR_RUN);
            }
        }
    }
    batch_pause(batch, 0); /* so that the rest does not push the last sample into two packets */
    batch_read(batch, DFSR);
    cortex_m_add_trailer(core_of(halting), burst);
    mem_ap_submit(core_of(halting)->ap, batch);
}

/* Returns how many attempts came before one found the core halted by something else. */
static unsigned take_blind_samples(Halting *halting, Burst *burst, unsigned attempts)
{
    for (unsigned i = 0; i < attempts; i++) {
        size_t first = i * words_per_sample(halting);
        const uint32_t *words = &g_array_index(burst->batch->words, uint32_t, first);
        cortex_m_note_status(core_of(halting), words[STATUS_BEFORE] | words[STATUS_HALTED]);
        if (is_halted(words[STATUS_BEFORE]))
            return i;
        bool halted = words[STATUS_HALTED] & S_HALT;
        burst->halts += halted;
        if (halted && (words[STATUS_HALTED] & S_REGRDY) && words[PC] != NOT_A_PC)
            add_sample(burst, words[STATUS_BEFORE], words[PC],
                       source_keep_reading(&halting->source, burst, burst->batch, first + WATCHED));
        else
            burst->lost++;
    }
    return attempts;
}

/* A breakpoint can halt the core just ahead of the request. That halt was not a sample. */
static void drop_sample_at_breakpoint(const Halting *halting, Burst *burst, unsigned taken)
{
    if (burst->samples->len == 0)
        return;
    uint64_t pc = g_array_index(burst->samples, Sample, burst->samples->len - 1).pc;
    bool stood_still = taken < burst->count &&
                       batch_word(burst->batch, taken * words_per_sample(halting) + PC) == pc;
    if (stood_still || target_find_breakpoint(halting->source.target, false, pc))
        g_array_set_size(burst->samples, burst->samples->len - 1);
}

static bool collect_blind(Halting *halting, Burst *burst, GError **error)
{
    CortexM *core = core_of(halting);
    bool complete = mem_ap_collect(core->ap, burst->batch, error);
    unsigned attempts = MIN(burst->batch->words->len / words_per_sample(halting), burst->count);
    unsigned taken = take_blind_samples(halting, burst, attempts);
    halting->source.stop_time = blind_stop_time(halting);
    burst->stopped = burst->halts * halting->source.stop_time;
    if (taken < attempts)
        burst_cut_short(burst, taken);
    if (!complete) {
        burst->lost += burst->count - attempts;
        halting->may_have_left_halted = true;
        return false;
    }

    uint32_t events = batch_word(burst->batch, burst->count * words_per_sample(halting));
    if (events & DFSR_BKPT)
        drop_sample_at_breakpoint(halting, burst, taken);
    Trailer trailer = cortex_m_take_trailer(core, burst);
    burst->unsettled |= (events & DFSR_NOT_REQUESTED) || is_halted(trailer.status) ||
                        (trailer.demcr & DEMCR_VECTOR_CATCHES) || !(trailer.status & C_DEBUGEN);
    /* What is slow to halt depends on the code, so losing those samples would skew the result. */
    if (burst->lost > 0 && !core->reset_seen && halting->prompt_samples > 0) {
        halting->prompt_samples = 0;
        halting->probation = MIN(2 * halting->probation, G_MAXINT);
        burst->unsettled = true;
    }
    return true;
}

/* Polled samples. */

/*
 * Reads the PC of the halted core, and the burst's one reading, and resumes it. Sets *prompt if
 * that took no polling.
 */
static bool read_pc_and_resume(Halting *halting, Burst *burst, uint32_t *pc, bool *prompt,
                               GError **error)
{
    CortexM *core = core_of(halting);
    bool resume_at_once = halting->prompt_samples > 0;
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, DCRSR, SELECT_PC);
    batch_read(batch, DHCSR);
    size_t watched = batch_read(batch, DCRDR) + 1;
    source_read_watched(&halting->source, batch);
    if (resume_at_once)
        batch_write(batch, DHCSR, DHCSR_RUN);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    source_keep_reading(&halting->source, burst, batch, watched);
    uint32_t status = batch_word(batch, 0);
    cortex_m_note_status(core, status);
    *prompt = (status & S_HALT) && (status & S_REGRDY);
    *pc = *prompt ? batch_word(batch, 1) : NOT_A_PC;
    if (resume_at_once)
        return true;
    if (!*prompt && !(cortex_m_await(core, S_REGRDY, "transfer a register", error) &&
                      mem_ap_read_word(core->ap, DCRDR, pc, error)))
        return false;
    return mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error);
}

/* Sets *ours unless something else has halted the core, and *prompt if it took no polling. */
static bool halt_core(Halting *halting, uint32_t *status_before, bool *ours, bool *prompt,
                      GError **error)
{
    CortexM *core = core_of(halting);
    g_autoptr(Batch) batch = batch_new();
    batch_read(batch, DHCSR);
    batch_write(batch, DHCSR, DHCSR_HALT);
    /* A read acts early in its transfer and a write late, so it is the second of these that comes
     * when a blind batch would write DCRSR. */
    batch_repeat(batch, ACCESS_READ, DHCSR, mem_ap_adapter(core->ap)->unbatched ? 1 : 2);
    size_t last = batch_read(batch, DFSR);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    *status_before = batch_word(batch, 0);
    cortex_m_note_status(core, *status_before | batch_word(batch, 1) | batch_word(batch, last - 1));
    *prompt = batch_word(batch, last - 1) & S_HALT;
    uint32_t events = batch_word(batch, last);
    if (!*prompt && !(cortex_m_await(core, S_HALT, "halt", error) &&
                      mem_ap_read_word(core->ap, DFSR, &events, error)))
        return false;
    *ours = !is_halted(*status_before) && !(events & DFSR_NOT_REQUESTED);
    return true;
}

static bool take_polled_sample(Halting *halting, Burst *burst, GError **error)
{
    uint32_t status_before, pc;
    bool ours, halts_promptly, reads_promptly;
    halting->may_have_left_halted = true;
    Nanoseconds start = clock_now();
    if (!halt_core(halting, &status_before, &ours, &halts_promptly, error))
        return false;
    Nanoseconds round_trip = clock_now() - start;
    if (ours && !read_pc_and_resume(halting, burst, &pc, &reads_promptly, error))
        return false;
    halting->may_have_left_halted = false;
    if (!ours) {
        burst_cut_short(burst, 0);
        return true;
    }

    /* The halt's way to the probe and the resume's way back add up to one exchange of the link. */
    bool in_one_exchange = halts_promptly && !mem_ap_adapter(core_of(halting)->ap)->unbatched;
    burst->stopped = clock_now() - start - (in_one_exchange ? round_trip / 2 : 0);
    burst->halts = 1;
    halting->source.stop_time = burst->stopped;
    halting->prompt_samples = halts_promptly && reads_promptly ? halting->prompt_samples + 1 : 0;
    if (pc == NOT_A_PC)
        burst->lost = 1;
    else
        add_sample(burst, status_before, pc, 0);
    burst->unsettled = may_go_blind(halting);
    return true;
}

static bool collect_polled(Halting *halting, Burst *burst, GError **error)
{
    CortexM *core = core_of(halting);
    burst->batch = batch_new();
    cortex_m_add_trailer(core, burst);
    if (burst->count)
        batch_pause(burst->batch, burst_cluster(burst, 0)->pause);
    if (!mem_ap_run(core->ap, burst->batch, error))
        return false;
    Trailer trailer = cortex_m_take_trailer(core, burst);
    if (is_halted(trailer.status) || !(trailer.status & C_DEBUGEN) || burst->unsettled) {
        burst_cut_short(burst, 0);
        return true;
    }
    if (burst->count == 0 || take_polled_sample(halting, burst, error))
        return true;
    burst->lost = 1;
    return false;
}

/* The source. */

static void submit(Source *source, Burst *burst)
{
    if (!source->one_by_one && !source->inspector)
        submit_blind((Halting *)source, burst);
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    if (source->inspector)
        return cortex_m_collect_inspected((Halting *)source, burst, error);
    return (burst->batch ? collect_blind : collect_polled)((Halting *)source, burst, error);
}

/* The core runs, though DFSR tells of a stop that was not ours: a blind resume has ended it. */
static bool make_amends(CortexM *core, uint32_t events, GError **error)
{
    if (!mem_ap_write_word(core->ap, DHCSR, DHCSR_HALT, error) ||
        !cortex_m_await(core, S_HALT, "halt", error))
        return false;
    if (events & ~(DFSR_HALTED | DFSR_BKPT)) {
        g_warning("[%s] something else halted the core between two samples; it has run on a "
                  "little, and is now halted again",
                  core->target.name);
        return true;
    }
    /* An interrupt came first, and the core will reach the breakpoint again after it. */
    return mem_ap_write_word(core->ap, DFSR, DFSR_ALL, error) &&
           mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error);
}

static bool restore_run_state(Halting *halting, GError **error)
{
    CortexM *core = core_of(halting);
    uint32_t status, events;
    if (core->target.held || core->target.state == TARGET_HALTED) {
        halting->may_have_left_halted = false;
        return true;
    }
    if (!cortex_m_read_status(core, &status, error) ||
        !mem_ap_read_word(core->ap, DFSR, &events, error))
        return false;
    bool restored = true;
    if (events & DFSR_NOT_REQUESTED)
        restored = (status & S_HALT) || make_amends(core, events, error);
    else if (halting->may_have_left_halted && (status & C_HALT))
        restored = mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error);
    halting->may_have_left_halted &= !restored;
    return restored;
}

static bool settle(Source *source, GError **error)
{
    Halting *halting = (Halting *)source;
    CortexM *core = core_of(halting);
    if (!cortex_m_enable_debug(core, error) || !restore_run_state(halting, error) ||
        !cortex_m_save_dcrdr(core, error) ||
        !cortex_m_traps_armed(core, &halting->traps_armed, error))
        return false;
    if (source->inspector)
        return cortex_m_settle_for_inspector(halting, error);
    source->one_by_one = !may_go_blind(halting);
    if (!source->one_by_one)
        source->stop_time = blind_stop_time(halting);
    return true;
}

static bool restore_core(void *context, GError **error)
{
    Halting *halting = context;
    CortexM *core = core_of(halting);
    uint32_t status;
    if (!restore_run_state(halting, error) || !cortex_m_restore_dcrdr(core, error) ||
        !cortex_m_read_status(core, &status, error))
        return false;
    return (status & S_HALT) || (mem_ap_write_word(core->ap, DFSR, DFSR_HALTED, error) &&
                                 cortex_m_release_debug(core, error));
}

static bool close_source(Source *source, GError **error)
{
    g_autofree Halting *halting = (Halting *)source;
    return target_insist(restore_core, halting, error);
}

static const SourceOperations operations = {settle, submit, collect, close_source};

Source *cortex_m_open_halting(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    g_autofree Halting *halting = g_new0(Halting, 1);
    if (!mem_ap_time_transfer(core->ap, CPUID, &halting->transfer_time, error) ||
        !cortex_m_refresh(target, error) ||
        (target->state != TARGET_HALTED && !mem_ap_write_word(core->ap, DFSR, DFSR_ALL, error)))
        return NULL;
    halting->probation = FIRST_PROBATION;
    halting->source = (Source){.operations = &operations,
                               .target = target,
                               .sees_sleep = true,
                               .can_watch = true,
                               .can_resume = true,
                               .one_by_one = true,
                               .sample_time = TRANSFERS_PER_SAMPLE * halting->transfer_time,
                               .frame = mem_ap_adapter(core->ap)->frame};
    halting->source.stop_time = blind_stop_time(halting);
    return (Source *)g_steal_pointer(&halting);
}
