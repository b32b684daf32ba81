/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the capture engine needs of a hart. Halts that wait for the host are in halting.c. */
#include "target/riscv/hart.h"

#define TIMING_ACCESSES 256
#define TIMING_TRIES 3

/* The words of a batched sample. The PC takes two on RV64, and abstractcs follows it. */
enum {
    STATUS_BEFORE,
    DCSR,
    PC,
};

/* A batched sample's accesses during its halt, apart from the PC's words, and around it. */
#define ACCESSES_WHILE_HALTED 5
#define ACCESSES_AROUND_HALT 3

/* Batches. */

static void submit(Target *target, Batch *batch)
{
    dmi_submit(hart_of(target)->dmi, batch);
}

static bool collect(Target *target, G_GNUC_UNUSED Batch *batch, GError **error)
{
    return dmi_collect(hart_of(target)->dmi, error);
}

static LinkTraits traits(Target *target)
{
    return dmi_adapter(hart_of(target)->dmi)->traits;
}

static double nominal_cycle_time(const Hart *hart)
{
    return (double)SECOND / dmi_adapter(hart->dmi)->clock_hz;
}

static Nanoseconds access_time(Target *target)
{
    const Hart *hart = hart_of(target);
    return (Nanoseconds)(dmi_access_cycles(hart->dmi) * nominal_cycle_time(hart));
}

static void select_hart(Target *target, Batch *batch)
{
    hart_add_control(hart_of(target), batch, 0);
}

static void add_poll(G_GNUC_UNUSED Target *target, Batch *batch)
{
    batch_read(batch, DM_STATUS);
}

/* A hart that has yet to acknowledge a resume is not stopped: it is only slow. */
static CoreStatus decode_poll(G_GNUC_UNUSED Target *target, uint32_t status)
{
    bool resuming = (status & (STATUS_HALTED | STATUS_RESUMEACK)) == STATUS_HALTED;
    return (CoreStatus){.running = (status & STATUS_RUNNING) || resuming};
}

static CoreStatus decode_status(Target *target, const uint32_t *words, G_GNUC_UNUSED unsigned count)
{
    return (CoreStatus){.running = *words & STATUS_RUNNING,
                        .needs_prepare = (*words & STATUS_HAVERESET) || hart_of(target)->overran};
}

const BatchOps riscv_batches = {
    .submit = submit,
    .collect = collect,
    .traits = traits,
    .access_time = access_time,
    .begin = select_hart,
    .add_poll = add_poll,
    .decode_poll = decode_poll,
    .add_status = add_poll,
    .decode_status = decode_status,
    .add_resume = riscv_add_resume,
    .has_direct_reads = true,
};

/* Halting. */

static bool time_reads(Dmi *dmi, unsigned count, Nanoseconds *shortest, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (unsigned i = 0; i < count; i++)
        batch_read(batch, DM_STATUS);
    *shortest = INT64_MAX;
    for (unsigned i = 0; i < TIMING_TRIES; i++) {
        Nanoseconds start = clock_now();
        if (!dmi_run(dmi, batch, error))
            return false;
        *shortest = MIN(*shortest, clock_now() - start);
    }
    return true;
}

/* The difference between a long batch and a short one is free of the round trip. */
static bool open_halting(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    Nanoseconds one, many;
    dmi_forget_delays(hart->dmi);
    hart->command_cycles = 0;
    if (!time_reads(hart->dmi, 1, &one, error) ||
        !time_reads(hart->dmi, 1 + TIMING_ACCESSES, &many, error))
        return false;
    hart->dense_cycle_time = (double)(many - one) / TIMING_ACCESSES / dmi_access_cycles(hart->dmi);
    return true;
}

static bool prepare(Target *target, G_GNUC_UNUSED unsigned words, HaltTraits *halt_traits,
                    GError **error)
{
    Hart *hart = hart_of(target);
    unsigned access = dmi_access_cycles(hart->dmi);
    unsigned halted = (ACCESSES_WHILE_HALTED + hart->xlen / 32) * access + 2 * hart->command_cycles;
    double cycle = nominal_cycle_time(hart);
    *halt_traits =
        (HaltTraits){.access_time = access_time(target),
                     .extra_accesses = 1 + (hart->abstract_csrs ? 0 : MIN(hart->program_words, 2)),
                     .may_batch = hart->abstract_csrs && target->breakpoints->len == 0,
                     .sample_time = (Nanoseconds)((halted + ACCESSES_AROUND_HALT * access) * cycle),
                     .stop_time = (Nanoseconds)(halted * cycle),
                     .longest_stop = (Nanoseconds)(halted * hart->dense_cycle_time)};
    /* An error that some other command has left would block all of a batch's. */
    return dmi_write(hart->dmi, DM_ABSTRACTCS, ABSTRACTCS_ERROR, error);
}

static bool close_halting(Target *target, G_GNUC_UNUSED GError **error)
{
    hart_of(target)->halt_timed_out = false;
    return true;
}

static void add_sample(Target *target, Batch *batch, G_GNUC_UNUSED const GArray *addresses)
{
    const Hart *hart = hart_of(target);
    batch_read(batch, DM_STATUS);
    hart_add_control(hart, batch, CONTROL_HALTREQ);
    hart_add_control(hart, batch, 0); /* no command may start while haltreq is set */
    commands_add_read(hart, batch, CSR_DCSR, 32, 0);
    commands_add_read(hart, batch, CSR_DPC, hart->xlen, 0);
    hart_add_control(hart, batch, CONTROL_RESUMEREQ);
    batch_read(batch, DM_ABSTRACTCS);
}

static HaltResult decode_sample(Target *target, const uint32_t *words)
{
    Hart *hart = hart_of(target);
    bool answered = commands_succeeded(words[PC + hart->xlen / 32]);
    HaltCause cause = dcsr_cause(words[DCSR]);
    bool foreign = answered && cause != CAUSE_REQUEST;
    /* These two stop the hart again by themselves. */
    hart->overran |= foreign && cause != CAUSE_EBREAK && cause != CAUSE_TRIGGER;
    if (foreign || !(words[STATUS_BEFORE] & (STATUS_RUNNING | STATUS_HALTED)))
        return (HaltResult){.outcome = HALT_FOREIGN};
    /* A hart that is slow to resume is still where the last sample found it. */
    if (!answered || !(words[STATUS_BEFORE] & STATUS_RUNNING))
        return (HaltResult){.outcome = HALT_MISSED};
    return (HaltResult){.outcome = HALT_SAMPLED,
                        .has_pc = true,
                        .pc = words[PC] | (hart->xlen > 32 ? (uint64_t)words[PC + 1] << 32 : 0)};
}

static bool recover(Target *target, bool ours, bool *overran, GError **error)
{
    Hart *hart = hart_of(target);
    hart->overran &= target->owner != OWNER_DEBUGGER;
    hart->must_resume |= ours;
    if (!hart->overran)
        return hart_end_own_halt(hart, error);
    *overran = commands_await(hart, error) && riscv_halt(target, error);
    hart->overran = !*overran;
    return *overran;
}

const HaltOps riscv_halting = {
    .open = open_halting,
    .prepare = prepare,
    .close = close_halting,
    .halt = riscv_halt_for_sample,
    .resume = riscv_resume_from_sample,
    .recover = recover,
    .add_sample = add_sample,
    .decode_sample = decode_sample,
};
