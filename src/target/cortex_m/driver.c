/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells which Cortex-M it is, and ties the driver's parts together. */
#include "target/cortex_m/driver.h"

#include "target/cortex_m/core.h"
#include "target/cortex_m/search.h"
#include "target/cortex_m/vector_catch.h"

typedef struct {
    unsigned number; /* in CPUID */
    const char *name;
    bool may_have_fpu, has_cache;
} Part;

static const Part parts[] = {
    {0xC20, "Cortex-M0", false, false},  {0xC60, "Cortex-M0+", false, false},
    {0xC21, "Cortex-M1", false, false},  {0xC23, "Cortex-M3", false, false},
    {0xC24, "Cortex-M4", true, false},   {0xC27, "Cortex-M7", true, true},
    {0xD20, "Cortex-M23", false, false}, {0xD21, "Cortex-M33", true, false},
    {0xD31, "Cortex-M35P", true, false}, {0xD24, "Cortex-M52", true, true},
    {0xD22, "Cortex-M55", true, true},   {0xD23, "Cortex-M85", true, true},
};

enum {
    ARCHITECTURE_BASELINE = 0xC,
    ARCHITECTURE_MAIN = 0xF,
    CORTEX_M7_PART = 0xC27,
    FIRST_ARMV8_PART = 0xD00,
    LAST_OTHER_VENDORS_PART = 0xBFF, /* their cores are all ARMv8-M */
};

static Part find_part(unsigned number, bool baseline)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].number == number)
            return parts[i];
    }
    return (Part){number, "Cortex-M", .may_have_fpu = !baseline};
}

static bool identify(CortexM *core, GError **error)
{
    uint32_t id, fpu_features = 0;
    if (!mem_ap_read_word(core->ap, CPUID, &id, error))
        return false;
    unsigned architecture = id >> 16 & 0xF;
    if (architecture != ARCHITECTURE_BASELINE && architecture != ARCHITECTURE_MAIN)
        return fail(error, ERROR_UNSUPPORTED,
                    "CPUID reads 0x%08x, which is no Cortex-M; the core may be off, held in reset "
                    "or locked",
                    id);
    core->baseline = architecture == ARCHITECTURE_BASELINE;
    Part part = find_part(id >> 4 & 0xFFF, core->baseline);
    core->armv8 = part.number >= FIRST_ARMV8_PART || part.number <= LAST_OTHER_VENDORS_PART;
    core->has_cache = part.has_cache;
    unsigned variant = id >> 20 & 0xF, revision = id & 0xF;
    core->has_erratum_3092511 = part.number == CORTEX_M7_PART;
    core->has_erratum_702596 = part.number == CORTEX_M7_PART && variant == 0 && revision < 2;
    if (part.may_have_fpu && !mem_ap_read_word(core->ap, MVFR0, &fpu_features, error))
        return false;
    core->has_fpu = fpu_features != 0;
    if (core->has_cache) /* or reads would pass the data cache by, and see stale RAM */
        mem_ap_set_csw(core->ap, mem_ap_csw(core->ap) | MEM_AP_CSW_CACHEABLE);
    g_message("[%s] %s r%up%u processor detected", core->target.name, part.name, variant, revision);
    return true;
}

static bool examine(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    target->lock = dap_adapter(target->dap)->lock;
    LINK_LOCKED(target->lock);
    if (!target->has_ap && !target->examined &&
        !cortex_m_find_port(target->dap, &target->ap, error))
        return false;
    core->ap = mem_ap_get(target->dap, target->ap);
    uint32_t status;
    if (!mem_ap_examine(core->ap, error) || !identify(core, error) ||
        !mem_ap_read_word(core->ap, DHCSR, &status, error) || !cortex_m_examine_fpb(core, error) ||
        !cortex_m_examine_dwt(core, error))
        return false;
    g_message("[%s] target has %u breakpoints, %u watchpoints", target->name,
              core->breakpoint_count, core->watchpoint_count);
    if (target->examined)
        return true;
    core->found_debug_enabled = status & C_DEBUGEN;
    target->arch = &arch_cortex_m;
    target->address_size = 4;
    if (!cortex_m_examine_vector_catches(core, error))
        return false;
    cortex_m_list_registers(core);
    return true;
}

static void detach(Target *target)
{
    CortexM *core = cortex_m(target);
    bool touched = core->debugging;
    core->debugging = false;
    cortex_m_restore_vector_catches(target);
    cortex_m_unmask_after_step(core, NULL);
    if (core->user_holds_trace)
        cortex_m_release_trace(core, NULL);
    core->user_holds_trace = false;
    if (target->state == TARGET_HALTED)
        target->dap->keep_power = true;
    if (cortex_m_restore_dcrdr(core, NULL) && touched)
        cortex_m_release_debug(core, NULL);
}

const TargetType cortex_m_type = {
    .name = "cortex_m",
    .size = sizeof(CortexM),
    .examine = examine,
    .detach = detach,
    .refresh = cortex_m_refresh,
    .halt = cortex_m_halt,
    .resume = cortex_m_resume,
    .step = cortex_m_step,
    .catch_breakpoints = cortex_m_catch_breakpoints,
    .describe_halt = cortex_m_describe_halt,
    .prepare_reset = cortex_m_prepare_reset,
    .soft_reset = cortex_m_soft_reset,
    .finish_reset = cortex_m_finish_reset,
    .read_register = cortex_m_read_register,
    .write_register = cortex_m_write_register,
    .read_memory = cortex_m_read_memory,
    .write_memory = cortex_m_write_memory,
    .is_memory = cortex_m_is_memory,
    .exceptions = &(const ExceptionModel){ICSR, ICSR_VECTACTIVE, NVIC_ISER},
    .set_breakpoint = cortex_m_set_breakpoint,
    .clear_breakpoint = cortex_m_clear_breakpoint,
    .batches = &cortex_m_batches,
    .pc_register = &cortex_m_pc_register,
    .halting = &cortex_m_halting,
    .stream = &cortex_m_swo,
};
