/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the capture engine needs of these cores, apart from their PC sample register. */
#include "target/cortex_a/core.h"

enum {
    AUTH_NON_SECURE_SAMPLING = 3 << 2,
    AUTH_SECURE_SAMPLING = 3 << 6,
};

/* The words of a status. */
enum {
    POWER,
    STATUS,
    AUTHENTICATION,
};

/* Batches. */

static void submit(Target *target, Batch *batch)
{
    mem_ap_submit(cortex_a(target)->ap, batch);
}

static bool collect(Target *target, Batch *batch, GError **error)
{
    CortexA *core = cortex_a(target);
    bool complete = mem_ap_collect(core->ap, batch, error);
    cortex_a_note_batch(core, batch, complete);
    return complete;
}

static void add_poll(Target *target, Batch *batch)
{
    batch_read(batch, cortex_a(target)->base + DBG_DSCR);
}

static CoreStatus decode_poll(Target *target, uint32_t status)
{
    return (CoreStatus){.running = !cortex_a(target)->architecture->is_halted(status)};
}

static void add_status(Target *target, Batch *batch)
{
    const CortexA *core = cortex_a(target);
    batch_read(batch, core->base + DBG_PRSR);
    batch_read(batch, core->base + DBG_DSCR);
    batch_read(batch, core->base + CORESIGHT_AUTHSTATUS);
}

/* Each field is absent, or says whether it is allowed. */
static const char *forbidden_code(uint32_t authentication)
{
    uint32_t fields = AUTH_NON_SECURE_SAMPLING | AUTH_SECURE_SAMPLING;
    uint32_t present = authentication & fields & 0xAA, allowed = authentication << 1 & present;
    if (allowed == present)
        return NULL;
    return allowed ? "Secure code" : "any code";
}

static CoreStatus decode_status(Target *target, const uint32_t *words, G_GNUC_UNUSED unsigned count)
{
    CortexA *core = cortex_a(target);
    cortex_a_note_power(core, words[POWER]);
    core->status = words[STATUS];
    return (CoreStatus){.running = cortex_a_is_up(core) && !cortex_a_is_halted(core),
                        .needs_prepare = core->power & (PRSR_WAS_OFF | PRSR_WAS_RESET),
                        .forbidden = forbidden_code(words[AUTHENTICATION])};
}

const BatchOps cortex_a_batches = {
    .submit = submit,
    .collect = collect,
    .traits = target_dap_traits,
    .access_time = target_dap_access_time,
    .add_poll = add_poll,
    .decode_poll = decode_poll,
    .add_status = add_status,
    .decode_status = decode_status,
    .add_resume = cortex_a_add_resume,
};

/* Halting. */

/* Done ahead of the first halt, so that its time does not count as part of a stop. */
static bool set_up(CortexA *core, GError **error)
{
    return cortex_a_poll(core, error) &&
           (!cortex_a_is_up(core) || cortex_a_prepare_to_halt(core, error));
}

static bool open_halting(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    cortex_a_begin_capture(core);
    core->has_guards = cortex_a_probe_checks_guards(core);
    if (set_up(core, error))
        return true;
    cortex_a_end_capture(target, NULL);
    return false;
}

static bool prepare(Target *target, G_GNUC_UNUSED unsigned words, HaltTraits *traits,
                    GError **error)
{
    *traits =
        (HaltTraits){.access_time = target_dap_access_time(target), .extra_accesses = 1 /* PRSR */};
    return set_up(cortex_a(target), error);
}

static bool halt(Target *target, Batch *batch, const Prefetch *prefetch,
                 G_GNUC_UNUSED const GArray *addresses, HaltResult *result, GError **error)
{
    CortexA *core = cortex_a(target);
    return cortex_a_begin_own_halt(core, batch, prefetch && core->has_guards, result, error) &&
           (result->outcome == HALT_SAMPLED || cortex_a_end_own_halt(core, error));
}

static bool resume(Target *target, HaltResult *result, GError **error)
{
    CortexA *core = cortex_a(target);
    if (cortex_a_may_resume_guarded(core))
        return result->has_pc = cortex_a_resume_guarded(core, &result->pc, error);
    result->has_pc = result->has_pc || cortex_a_get(core, REGISTER_PC, &result->pc, error);
    return result->has_pc && cortex_a_end_own_halt(core, error);
}

/* The driver tracks its own halts, since memory accesses use them too. */
static bool recover(Target *target, G_GNUC_UNUSED bool ours, G_GNUC_UNUSED bool *overran,
                    GError **error)
{
    return cortex_a_end_own_halt(cortex_a(target), error);
}

const HaltOps cortex_a_halting = {
    .open = open_halting,
    .prepare = prepare,
    .close = cortex_a_end_capture,
    .halt = halt,
    .resume = resume,
    .recover = recover,
};
