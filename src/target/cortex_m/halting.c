/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The profiler's own halts of a Cortex-M. */
#include "target/cortex_m/core.h"

/* A core that halts late misses the write to DCRSR; DCRDR then still holds this, and not a PC. */
#define NOT_A_PC 0xFFFFFFFFu

/* The words of a batched sample. */
enum {
    STATUS_BEFORE,
    STATUS_HALTED,
    PC,
    MEMORY,
};

/* A batched sample's accesses between halt and resume, and its transfers in all. */
#define ACCESSES_WHILE_HALTED 3
#define TRANSFERS_PER_SAMPLE 9

/* A word at another address: TAR, the read, and RDBUFF to fetch its result. */
#define TRANSFERS_PER_WORD 3

/* Out of the banked registers, and back to DHCSR. */
#define TRANSFERS_TO_LEAVE_WINDOW 2

static LinkTraits link_of(const CortexM *core)
{
    return mem_ap_adapter(core->ap)->traits;
}

/*
 * DCRDR keeps the PC after the resume, unless firmware sends a message through it just then. That
 * small risk is taken only where each access is slow, to cut a quarter off the stop.
 */
static bool reads_pc_after_resume(const CortexM *core, bool reads_memory)
{
    return link_of(core).slow_accesses && !reads_memory;
}

static bool open_halting(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    core->sampling_by_halts =
        cortex_m_check_halting(core, error) &&
        mem_ap_time_transfer(core->ap, CPUID, &core->transfer_time, error) &&
        cortex_m_refresh(target, error) &&
        (target->state == TARGET_HALTED || mem_ap_write_word(core->ap, DFSR, DFSR_ALL, error));
    return core->sampling_by_halts;
}

static bool prepare(Target *target, unsigned words, HaltTraits *traits, GError **error)
{
    CortexM *core = cortex_m(target);
    if (!cortex_m_enable_debug(core, error) || !cortex_m_save_dcrdr(core, error) ||
        !cortex_m_traps_armed(core, &core->traps_armed, error))
        return false;
    unsigned accesses = ACCESSES_WHILE_HALTED - reads_pc_after_resume(core, words > 0);
    unsigned for_words = words ? TRANSFERS_PER_WORD * words + TRANSFERS_TO_LEAVE_WINDOW : 0;
    double while_halted = mem_ap_transfers_across(core->ap, accesses);
    *traits = (HaltTraits){
        .access_time = core->transfer_time,
        .may_batch = !core->traps_armed && !link_of(core).unbatched,
        .stop_time = (Nanoseconds)((while_halted + for_words) * (double)core->transfer_time)};
    traits->sample_time = MAX((TRANSFERS_PER_SAMPLE + for_words) * core->transfer_time,
                              traits->stop_time + core->transfer_time);
    return true;
}

static bool restore(void *context, GError **error)
{
    CortexM *core = context;
    uint32_t status;
    if (!cortex_m_restore_dcrdr(core, error) || !cortex_m_read_status(core, &status, error))
        return false;
    return (status & S_HALT) || (mem_ap_write_word(core->ap, DFSR, DFSR_HALTED, error) &&
                                 cortex_m_release_debug(core, error));
}

static bool close_halting(Target *target, GError **error)
{
    cortex_m(target)->sampling_by_halts = false;
    return target_retry(restore, cortex_m(target), error);
}

/* Batched samples. */

static void add_sample(Target *target, Batch *batch, const GArray *addresses)
{
    batch_read(batch, DHCSR);
    batch_write(batch, DCRDR, NOT_A_PC);
    batch_write(batch, DHCSR, DHCSR_HALT);
    batch_write(batch, DCRSR, SELECT_PC);
    batch_read(batch, DHCSR);
    if (reads_pc_after_resume(cortex_m(target), addresses)) {
        batch_write(batch, DHCSR, DHCSR_RUN);
        batch_read(batch, DCRDR);
    } else {
        batch_read(batch, DCRDR);
        batch_read_each(batch, addresses);
        batch_write(batch, DHCSR, DHCSR_RUN);
    }
}

static bool has_register(uint32_t status)
{
    return (status & S_HALT) && (status & S_REGRDY);
}

static HaltResult decode_sample(Target *target, const uint32_t *words)
{
    cortex_m_note_status(cortex_m(target), words[STATUS_BEFORE] | words[STATUS_HALTED]);
    HaltResult result = {.asleep = words[STATUS_BEFORE] & S_SLEEP,
                         .has_pc = has_register(words[STATUS_HALTED]) && words[PC] != NOT_A_PC,
                         .pc = words[PC] & ~1u,
                         .memory = words + MEMORY};
    if (cortex_m_is_halted(words[STATUS_BEFORE]) || (words[STATUS_BEFORE] & S_LOCKUP))
        result.outcome = HALT_FOREIGN;
    else if (!result.has_pc)
        result.outcome = words[STATUS_HALTED] & S_HALT ? HALT_MISSED : HALT_IGNORED;
    return result;
}

/* Halts that wait for the host. */

/* Returns the index of its words: DHCSR and DCRDR. */
static size_t add_register_read(Batch *batch, unsigned selector)
{
    batch_write(batch, DCRSR, selector);
    size_t index = batch_read(batch, DHCSR);
    batch_read(batch, DCRDR);
    return index;
}

/* False if the core was not ready for that. */
static bool decode_register(CortexM *core, const Batch *batch, size_t index, uint64_t *value)
{
    cortex_m_note_status(core, batch_word(batch, index));
    *value = batch_word(batch, index + 1);
    return has_register(batch_word(batch, index));
}

/* What made the core halt, and then the words at the addresses. */
static size_t add_events(Batch *batch, const GArray *addresses)
{
    size_t index = batch_read(batch, DFSR);
    batch_read_each(batch, addresses);
    return index;
}

/* Reads them again once a slow core has halted, and puts them in place of the early ones. */
static bool await_events(CortexM *core, uint32_t ready, const GArray *addresses, uint32_t *events,
                         GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    add_events(batch, addresses);
    if (!cortex_m_await(core, ready, "halt", error) || !mem_ap_run(core->ap, batch, error))
        return false;
    memcpy(events, batch->words->data, batch->reads * sizeof *events);
    return true;
}

static void add_release(G_GNUC_UNUSED Target *target, Batch *batch)
{
    batch_write(batch, DHCSR, DHCSR_RUN);
}

static bool halt(Target *target, Batch *batch, const Prefetch *prefetch, const GArray *addresses,
                 HaltResult *result, GError **error)
{
    CortexM *core = cortex_m(target);
    size_t before = batch_read(batch, DHCSR);
    batch_write(batch, DHCSR, DHCSR_HALT);
    /* A read acts early in its transfer and a write late, so it is the second of these that comes
     * when a batched sample would write DCRSR. */
    batch_repeat(batch, ACCESS_READ, DHCSR, link_of(core).unbatched ? 1 : 2);
    size_t after = batch->reads - 1, registers = batch->reads;
    unsigned count = prefetch ? 1 + prefetch->count : 0;
    for (unsigned i = 0; i < count; i++)
        add_register_read(batch, i == 0 ? SELECT_PC : prefetch->registers[i - 1]->id);
    size_t events_index = add_events(batch, addresses);
    if (!mem_ap_run(core->ap, batch, error))
        return false;

    uint32_t status_before = batch_word(batch, before);
    cortex_m_note_status(core,
                         status_before | batch_word(batch, before + 1) | batch_word(batch, after));
    *result = (HaltResult){.immediate = batch_word(batch, after) & S_HALT,
                           .asleep = status_before & S_SLEEP};
    for (size_t i = 0; i < count; i++)
        result->immediate &= decode_register(core, batch, registers + 2 * i,
                                             i == 0 ? &result->pc : &result->prefetched[i - 1]);
    result->has_pc = result->has_prefetched = result->immediate && prefetch;
    result->pc &= ~UINT64_C(1);

    /* A reset withdraws the request, and then no halt is coming. */
    result->outcome = HALT_FOREIGN;
    if (core->reset_seen && !(batch_word(batch, count ? events_index - 2 : after) & C_HALT))
        return true;
    uint32_t *events = &g_array_index(batch->words, uint32_t, events_index);
    /* A transfer that was asked of a core before it halted may never end. */
    uint32_t ready = batch_word(batch, after) & S_HALT ? S_HALT | S_REGRDY : S_HALT;
    if (!result->immediate && !await_events(core, ready, addresses, events, error))
        return false;
    result->memory = events + 1;
    result->overran = (*events & DFSR_VCATCH) && core->reset_seen && !(status_before & S_HALT);
    if (cortex_m_is_halted(status_before) || (*events & DFSR_NOT_REQUESTED))
        return true;
    if (status_before & S_LOCKUP)
        return mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error);
    result->outcome = HALT_SAMPLED;
    return true;
}

/* Also tells whether the core is quick enough for its registers to be read in a row. */
static bool read_pc(CortexM *core, HaltResult *result, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    size_t index = add_register_read(batch, SELECT_PC);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    uint32_t late;
    if (!decode_register(core, batch, index, &result->pc)) {
        if (!cortex_m_await(core, S_HALT | S_REGRDY, "transfer a register", error) ||
            !mem_ap_read_word(core->ap, DCRDR, &late, error))
            return false;
        result->pc = late;
        result->immediate = false;
    }
    result->pc &= ~UINT64_C(1);
    result->has_pc = true;
    return true;
}

static bool resume(Target *target, HaltResult *result, GError **error)
{
    CortexM *core = cortex_m(target);
    return (result->has_pc || read_pc(core, result, error)) &&
           mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error);
}

/* The core runs, though DFSR tells of a stop that was not ours: a batched resume has ended it. */
static bool halt_again(CortexM *core, uint32_t events, bool *overran, GError **error)
{
    if (!mem_ap_write_word(core->ap, DHCSR, DHCSR_HALT, error) ||
        !cortex_m_await(core, S_HALT, "halt", error))
        return false;
    *overran = events & ~(DFSR_HALTED | DFSR_BKPT);
    /* At a breakpoint an interrupt came first, and the core will reach it again after that. */
    return *overran || (mem_ap_write_word(core->ap, DFSR, DFSR_ALL, error) &&
                        mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error));
}

static bool recover(Target *target, bool ours, bool *overran, GError **error)
{
    CortexM *core = cortex_m(target);
    uint32_t status, events;
    if (target->owner == OWNER_DEBUGGER || target->state == TARGET_HALTED)
        return true;
    if (!cortex_m_read_status(core, &status, error) ||
        !mem_ap_read_word(core->ap, DFSR, &events, error))
        return false;
    if (events & DFSR_NOT_REQUESTED)
        return (status & S_HALT) || halt_again(core, events, overran, error);
    return !ours || !(status & C_HALT) || mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error);
}

const HaltOps cortex_m_halting = {
    .open = open_halting,
    .prepare = prepare,
    .close = close_halting,
    .halt = halt,
    .resume = resume,
    .add_release = add_release,
    .recover = recover,
    .add_sample = add_sample,
    .decode_sample = decode_sample,
};
