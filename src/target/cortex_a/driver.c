/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the core's debug registers, and ties the driver's parts together. */
#include "target/cortex_a/core.h"

#include <inttypes.h>

CortexASettings *cortex_a_settings(Target *target)
{
    return target->type->refresh == cortex_a_refresh ? &cortex_a(target)->settings : NULL;
}

static bool find_base(CortexA *core, GError **error)
{
    Target *target = &core->target;
    if (target->has_debug_base) {
        /* Some configs give the ROM table's entry, flags and all. */
        core->base = target->debug_base - target->debug_base % CORESIGHT_SIZE;
        return true;
    }
    if (target->examined)
        return true;
    g_autoptr(GArray) bases = cortex_a_find_components(core, DEVICE_CORE_DEBUG, error);
    if (!bases)
        return false;
    if (target->core_id >= bases->len)
        return fail(error, ERROR_FAULT,
                    "the ROM table of access port %" PRIu64 " lists %u cores, so none has -coreid "
                    "%u; give -dbgbase",
                    target->ap, bases->len, target->core_id);
    core->base = g_array_index(bases, uint64_t, target->core_id);
    return true;
}

static bool examine(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    core->architecture = target->type == &aarch64_type ? &armv8_architecture : &armv7_architecture;
    target->lock = dap_adapter(target->dap)->lock;
    LINK_LOCKED(target->lock);
    if (!target->has_ap && !mem_ap_find_apb(target->dap, &target->ap, error))
        return false;
    core->ap = mem_ap_get(target->dap, target->ap);
    core->power |= PRSR_WAS_OFF; /* for all that we know */
    if (!mem_ap_examine(core->ap, error) || !find_base(core, error) ||
        !cortex_a_poll(core, error) || !cortex_a_check_up(core, error) ||
        !core->architecture->identify(core, error) ||
        !mem_ap_read_word(core->ap, core->base + DBG_MIDR, &core->midr, error))
        return false;
    g_message("[%s] core with MIDR 0x%08x at 0x%08" PRIx64 " has %u breakpoints, %u watchpoints",
              target->name, core->midr, core->base, core->breakpoint_count, core->watchpoint_count);
    if (target->examined)
        return true;
    target->arch = core->architecture->arch;
    target->address_size = core->architecture->word_size;
    core->architecture->list_registers(core);
    return true;
}

static void detach(Target *target)
{
    CortexA *core = cortex_a(target);
    g_autoptr(GError) failure = NULL;
    bool restored = cortex_a_refresh(target, &failure) && cortex_a_leave_halted(core, &failure) &&
                    (!core->debugging || cortex_a_withdraw_request(core, &failure));
    if (!restored && core->stop.dirty && !core->stop.restored)
        g_warning("[%s] cannot restore the core's registers: %s", target->name, failure->message);
    if (restored && core->requested)
        g_warning("[%s] the core has not taken a halt request, and may yet halt", target->name);
    if (target->state == TARGET_HALTED)
        target->dap->keep_power = true;
    for (int kind = SAVED_FOR_RESET; restored && kind >= SAVED_FOR_ACCESS; kind--)
        restored = cortex_a_restore_saved(core, kind, NULL);
}

static void finalize(Target *target)
{
    g_clear_pointer(&cortex_a(target)->saved_registers, g_array_unref);
}

static char *describe_halt(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    const char *reason = halt_reason_name(target->halt_reason);
    if (!core->architecture->takes_instructions(core->status))
        return g_strdup_printf("halted in AArch32 state due to %s", reason);
    if (!cortex_a_save_context(core, error))
        return NULL;
    uint64_t cpsr = core->stop.values[REGISTER_CPSR];
    const char *state = cpsr & CPSR_THUMB ? "Thumb" : "ARM";
    return g_strdup_printf("halted in %s state due to %s\ncpsr: 0x%08" PRIx64 " pc: 0x%08" PRIx64,
                           cortex_a_is_wide(core) ? "AArch64" : state, reason, cpsr,
                           core->stop.values[REGISTER_PC]);
}

#define TYPE_NAMED(type_name)                                                                      \
    {                                                                                              \
        .name = (type_name),                                                                       \
        .size = sizeof(CortexA),                                                                   \
        .examine = examine,                                                                        \
        .detach = detach,                                                                          \
        .finalize = finalize,                                                                      \
        .refresh = cortex_a_refresh,                                                               \
        .halt = cortex_a_halt,                                                                     \
        .catch_breakpoints = cortex_a_catch_traps,                                                 \
        .stop_catching = cortex_a_stop_catching_traps,                                             \
        .check_physical = cortex_a_check_physical,                                                 \
        .resume = cortex_a_resume,                                                                 \
        .step = cortex_a_step,                                                                     \
        .describe_halt = describe_halt,                                                            \
        .prepare_reset = cortex_a_prepare_reset,                                                   \
        .soft_reset = cortex_a_soft_reset,                                                         \
        .finish_reset = cortex_a_finish_reset,                                                     \
        .read_register = cortex_a_read_register,                                                   \
        .write_register = cortex_a_write_register,                                                 \
        .read_memory = cortex_a_read_memory,                                                       \
        .write_memory = cortex_a_write_memory,                                                     \
        .set_breakpoint = cortex_a_set_breakpoint,                                                 \
        .clear_breakpoint = cortex_a_clear_breakpoint,                                             \
        .batches = &cortex_a_batches,                                                              \
        .pc_register = &cortex_a_pc_register,                                                      \
        .pc_register_flaw = cortex_a_pc_register_flaw,                                             \
        .halting = &cortex_a_halting,                                                              \
    }

const TargetType cortex_a_type = TYPE_NAMED("cortex_a");
const TargetType cortex_r4_type = TYPE_NAMED("cortex_r4");
const TargetType aarch64_type = TYPE_NAMED("aarch64");
