/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cortex_a/core.h"

bool cortex_a_prepare_reset(Target *target, bool halt, GError **error)
{
    CortexA *core = cortex_a(target);
    core->catching_reset = halt;
    if (!cortex_a_poll(core, error) || !cortex_a_withdraw_request(core, error))
        return false;
    if (!halt || !cortex_a_is_on(core))
        return true;
    /* SRST may be asserted already, which leaves the debug logic working. */
    core->power &= ~PRSR_IN_RESET;
    return cortex_a_start_debugging(target, error) &&
           core->architecture->arm_reset_catch(core, error);
}

static bool was_reset(const CortexA *core)
{
    return core->power & PRSR_WAS_RESET;
}

bool cortex_a_soft_reset(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    uint32_t control;
    return mem_ap_read_word(core->ap, core->base + DBG_PRCR, &control, error) &&
           mem_ap_write_word(core->ap, core->base + DBG_PRCR, control | PRCR_WARM_RESET, error) &&
           cortex_a_await(core, cortex_a_read_power, was_reset,
                          "follow a request to reset; use SRST, or a reset-assert handler", error);
}

static bool is_out_of_reset(const CortexA *core)
{
    return cortex_a_is_up(core) || !cortex_a_is_on(core);
}

bool cortex_a_finish_reset(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    /* On many chips the reset reaches the debug logic, which is then as after a power cut. */
    core->power |= PRSR_WAS_OFF;
    if (!cortex_a_poll(core, error) ||
        !cortex_a_await(core, cortex_a_poll, is_out_of_reset, "come out of reset", error) ||
        !cortex_a_restore_saved(core, SAVED_FOR_RESET, error))
        return false;
    /* A warm reset leaves the channel as open as it was. */
    if (core->architecture->add_close_itr && cortex_a_is_up(core) && !core->stop.opened &&
        !cortex_a_run(core, core->architecture->add_close_itr, error))
        return false;
    if (!core->catching_reset || cortex_a_is_halted(core))
        return true;
    g_warning("[%s] the core ran after the reset, before it could be halted", target->name);
    return cortex_a_halt(target, error);
}
