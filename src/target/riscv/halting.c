/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples by halting. A hart that obeys at once, and whose PC an abstract command can read, gets
 * blind batches: halt, read and resume many times over, all checked afterwards. Any other hart, and
 * any while a breakpoint or watchpoint is set, is paused: the host sees why it stopped before it
 * resumes it.
 */
#include "target/riscv/hart.h"
#include "target/riscv/pace.h"

/* Prompt pauses in a row before the hart is trusted; doubled after each relapse. */
#define FIRST_PROBATION 3

/* The words of a blind sample. The PC comes last, and takes two on RV64. */
enum {
    STATUS_BEFORE,
    DCSR,
    PC,
};

typedef struct {
    Source source;
    Source *pausing;
    Pace pace;
    unsigned prompt_samples, probation;
    bool overran; /* a blind resume may have ended a halt that will not come back by itself */
} Halting;

static Hart *hart_in(const Halting *halting)
{
    return hart_of(halting->source.target);
}

static bool may_go_blind(const Halting *halting)
{
    const Hart *hart = hart_in(halting);
    return hart->abstract_csrs && !halting->source.inspector &&
           hart->target.breakpoints->len == 0 && halting->prompt_samples >= halting->probation;
}

static unsigned words_per_sample(const Hart *hart)
{
    return PC + hart->xlen / 32 + 1; /* abstractcs follows */
}

static void add_sample_accesses(const Hart *hart, Batch *batch)
{
    batch_read(batch, DM_STATUS);
    hart_add_control(hart, batch, CONTROL_HALTREQ);
    hart_add_control(hart, batch, 0); /* no command may start while haltreq is set */
    commands_add_read(hart, batch, CSR_DCSR, 32, 0);
    commands_add_read(hart, batch, CSR_DPC, hart->xlen, 0);
    hart_add_control(hart, batch, CONTROL_RESUMEREQ);
    batch_read(batch, DM_ABSTRACTCS);
}

static unsigned cycles_while_halted(const Hart *hart)
{
    return (5 + hart->xlen / 32) * dmi_access_cycles(hart->dmi) + 2 * hart->command_cycles;
}

static unsigned cycles_around_halt(const Hart *hart)
{
    return 3 * dmi_access_cycles(hart->dmi);
}

static void estimate_blind_times(Halting *halting)
{
    const Hart *hart = hart_in(halting);
    halting->source.stop_time = (Nanoseconds)(cycles_while_halted(hart) * halting->pace.recent);
    halting->source.sample_time =
        halting->source.stop_time + (Nanoseconds)(cycles_around_halt(hart) * halting->pace.recent);
}

static void submit_blind(Halting *halting, Burst *burst)
{
    const Hart *hart = hart_in(halting);
    Batch *batch = burst->batch = batch_new();
    hart_add_control(hart, batch, 0);
    for (unsigned i = 0; i < burst->clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        for (unsigned n = 0; n < cluster->count; n++) {
            batch_pause(batch, n == 0 ? cluster->pause : 0);
            add_sample_accesses(hart, batch);
        }
    }
    batch_read(batch, DM_STATUS);
    pace_note_submit(&halting->pace);
    dmi_submit(hart->dmi, batch);
}

static bool is_undisturbed(uint32_t status)
{
    return (status & (STATUS_RUNNING | STATUS_HAVERESET)) == STATUS_RUNNING;
}

/* Stops at the first attempt that tells of a stop, since nothing after it counts. */
static void take_blind_samples(Halting *halting, Burst *burst, unsigned attempts)
{
    const Hart *hart = hart_in(halting);
    for (unsigned i = 0; i < attempts; i++) {
        size_t first = (size_t)i * words_per_sample(hart);
        const uint32_t *words = &g_array_index(burst->batch->words, uint32_t, first);
        uint32_t abstractcs = words[words_per_sample(hart) - 1];
        bool answered = abstractcs & ABSTRACTCS_DATACOUNT &&
                        !(abstractcs & (ABSTRACTCS_ERROR | ABSTRACTCS_BUSY));
        StopCause cause = dcsr_cause(words[DCSR]);
        bool foreign = answered && cause != STOPPED_BY_REQUEST;
        halting->overran |= foreign && cause != STOPPED_BY_EBREAK && cause != STOPPED_BY_TRIGGER;
        if (foreign || !(words[STATUS_BEFORE] & (STATUS_RUNNING | STATUS_HALTED))) {
            burst_cut_short(burst, i);
            return;
        }
        burst->halts++;
        /* A hart that is slow to resume is still where the last sample found it. */
        if (answered && words[STATUS_BEFORE] & STATUS_RUNNING)
            burst_add_sample(burst,
                             (Sample){.pc = commands_value(burst->batch, first + PC, hart->xlen),
                                      .has_pc = true});
        else
            burst->lost++;
    }
}

static bool collect_blind(Halting *halting, Burst *burst, GError **error)
{
    Hart *hart = hart_in(halting);
    const GArray *words = burst->batch->words;
    bool complete = dmi_collect(hart->dmi, error);
    double cycle_time = pace_note_collect(&halting->pace, burst, cycles_while_halted(hart),
                                          cycles_around_halt(hart));
    unsigned attempts = MIN(words->len / words_per_sample(hart), burst->count);
    take_blind_samples(halting, burst, attempts);
    burst->stopped = (Nanoseconds)(cycle_time * cycles_while_halted(hart) * burst->halts);
    estimate_blind_times(halting);
    burst->lost += burst->count - attempts;

    /* What is slow to halt depends on the code, so losing those samples would skew the result. */
    if ((burst->lost > 0 || !complete) && halting->prompt_samples > 0) {
        halting->prompt_samples = 0;
        halting->probation = MIN(2 * halting->probation, G_MAXINT);
    }
    uint32_t status = complete ? batch_word(burst->batch, words->len - 1) : 0;
    if (burst->lost > 0 || !is_undisturbed(status)) {
        hart->owes_resume |= burst->count > 0;
        burst->unsettled = true;
    }
    return complete;
}

static bool collect_paused(Halting *halting, Burst *burst, GError **error)
{
    Source *pausing = halting->pausing;
    bool collected = pausing->operations->collect(pausing, burst, error);
    if (burst->count > 0) {
        halting->prompt_samples =
            collected && hart_in(halting)->prompt ? halting->prompt_samples + 1 : 0;
        halting->source.stop_time = pausing->stop_time;
        burst->unsettled |= may_go_blind(halting);
    }
    return collected;
}

static void submit(Source *source, Burst *burst)
{
    if (!source->one_by_one)
        submit_blind((Halting *)source, burst);
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    return (burst->batch ? collect_blind : collect_paused)((Halting *)source, burst, error);
}

static bool restore_run_state(Halting *halting, GError **error)
{
    Target *target = halting->source.target;
    if (!halting->overran || target->held) {
        halting->overran = false;
        return riscv_unpause(target, error);
    }
    if (!commands_await(hart_of(target), error) || !riscv_halt(target, error))
        return false;
    g_warning("[%s] something else halted the hart between two samples; it has run on a little, "
              "and is now halted again",
              target->name);
    halting->overran = false;
    return true;
}

static bool settle(Source *source, GError **error)
{
    Halting *halting = (Halting *)source;
    Source *pausing = halting->pausing;
    pausing->inspector = source->inspector;
    if (!restore_run_state(halting, error) || !pausing->operations->settle(pausing, error))
        return false;
    source->one_by_one = !may_go_blind(halting);
    if (source->one_by_one)
        return true;
    estimate_blind_times(halting);
    /* An error that some other command has left would block all of ours. */
    return dmi_write(hart_in(halting)->dmi, DM_ABSTRACTCS, ABSTRACTCS_ERROR, error);
}

static bool close_source(Source *source, GError **error)
{
    g_autofree Halting *halting = (Halting *)source;
    bool restored = restore_run_state(halting, error);
    return halting->pausing->operations->close(halting->pausing, restored ? error : NULL) &&
           restored;
}

static const SourceOperations operations = {settle, submit, collect, close_source};

Source *riscv_open_halting(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    g_autofree Halting *halting = g_new0(Halting, 1);
    dmi_forget_delays(hart->dmi);
    hart->command_cycles = 0;
    if (!pace_measure(&halting->pace, hart->dmi, error) ||
        !(halting->pausing = pausing_source_open(target, error)))
        return NULL;
    halting->probation = FIRST_PROBATION;
    halting->source = (Source){.operations = &operations,
                               .target = target,
                               .one_by_one = true,
                               .frame = dmi_adapter(hart->dmi)->frame};
    estimate_blind_times(halting);
    return (Source *)g_steal_pointer(&halting);
}
