/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Most debug registers go off with the core, and to read one then can hang the bus. */
#include "target/cortex_a/core.h"

#define PRSR_EVENTS (PRSR_WAS_OFF | PRSR_WAS_RESET | PRSR_WAS_RESTARTED)

/* Both must run out: on a slow link or a busy host the time alone allows too few polls. */
#define TIMEOUT (100 * MILLISECOND)
#define FEWEST_POLLS 50

void cortex_a_note_power(CortexA *core, uint32_t power)
{
    if (!(power & PRSR_POWERED)) /* the other bits are unknown */
        power = PRSR_WAS_OFF;
    core->power = power | (core->power & PRSR_EVENTS);
}

bool cortex_a_read_power(CortexA *core, GError **error)
{
    uint32_t power;
    if (!mem_ap_read_word(core->ap, core->base + DBG_PRSR, &power, error))
        return false;
    cortex_a_note_power(core, power);
    return true;
}

bool cortex_a_read_status(CortexA *core, GError **error)
{
    return mem_ap_read_word(core->ap, core->base + DBG_DSCR, &core->status, error);
}

/* A core powers up with its OS lock set, and with its debug registers reset. */
static bool wake(CortexA *core, GError **error)
{
    if (!cortex_a_unlock(core, core->base, error) ||
        !mem_ap_write_word(core->ap, core->base + DBG_OSLAR, 0, error) ||
        !cortex_a_reapply_settings(core, error) || !cortex_a_program_comparators(core, true, error))
        return false;
    core->power &= ~(PRSR_WAS_OFF | PRSR_OS_LOCKED);
    return true;
}

static bool stop_is_over(const CortexA *core)
{
    if (core->stop.guarded_resume_sent && cortex_a_is_wide(core) &&
        core->power & PRSR_WAS_RESTARTED)
        return true;
    return !cortex_a_is_halted(core) || (core->stop.restarting && core->status & DSCR_ADVANCED) ||
           core->architecture->halt_reason(core->status) != core->stop.cause;
}

/* DSCR is read in the same batch only if the core has been asked to stay on. */
static bool read_power_and_status(CortexA *core, bool *has_status, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_read(batch, core->base + DBG_PRSR);
    if (cortex_a_is_up(core) && cortex_a_holds_power(core))
        batch_read(batch, core->base + DBG_DSCR);
    g_autoptr(GError) failure = NULL;
    if (!mem_ap_run(core->ap, batch, &failure)) {
        if (batch->reads == 2 && error_is(failure, ERROR_FAULT))
            return cortex_a_read_power(core, error);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    cortex_a_note_power(core, batch_word(batch, 0));
    *has_status = batch->reads == 2;
    core->status = *has_status ? batch_word(batch, 1) : core->status;
    return true;
}

bool cortex_a_poll(CortexA *core, GError **error)
{
    bool has_status = false;
    if (!read_power_and_status(core, &has_status, error))
        return false;
    if (core->power & (PRSR_WAS_OFF | PRSR_WAS_RESET))
        core->stop = (Stop){0};
    core->power &= ~PRSR_WAS_RESET;
    if (!cortex_a_is_up(core))
        return true;
    bool wakes = core->power & (PRSR_WAS_OFF | PRSR_OS_LOCKED);
    if ((wakes && !wake(core, error)) ||
        ((wakes || !has_status) && !cortex_a_read_status(core, error)))
        return false;
    if (stop_is_over(core)) {
        core->requested &= !core->stop.guarded_resume_sent;
        core->stop = (Stop){0};
    }
    core->stop.restarting = false;
    return !core->stop.guarded_resume_sent || cortex_a_recover_guarded_resume(core, error);
}

bool cortex_a_check_up(const CortexA *core, GError **error)
{
    return cortex_a_is_up(core) || fail(error, ERROR_STATE, "the core is %s",
                                        cortex_a_is_on(core) ? "held in reset" : "powered down");
}

bool cortex_a_await(CortexA *core, CortexAPoll *poll, bool (*is_done)(const CortexA *core),
                    const char *action, GError **error)
{
    Nanoseconds deadline = clock_now() + TIMEOUT;
    for (unsigned polls = 0; !is_done(core); polls++) {
        if (polls >= FEWEST_POLLS && clock_now() > deadline)
            return fail(error, ERROR_TIMEOUT, "the core does not %s", action);
        if (polls >= FEWEST_POLLS)
            clock_sleep(MILLISECOND);
        if (!poll(core, error))
            return false;
    }
    return true;
}
