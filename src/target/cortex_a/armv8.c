/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is particular to ARMv8-A (ARM DDI 0487, part H). */
#include "target/cortex_a/core.h"

#define CORE_FEATURE "org.gnu.gdb.aarch64.core"

enum {
    EDECR = 0x024,
    EDWAR = 0x030,
    EDPCSR_HIGH = 0x0AC,
    EDDFR = 0xD28,
    PMPCSR = 0x200,

    CTI_CONTROL = 0x000,
    CTI_ACKNOWLEDGE = 0x010,
    CTI_PULSE = 0x01C,
    CTI_HALT_CHANNELS = 0x0A0,
    CTI_RESTART_CHANNELS = 0x0A4,
    CTI_GATE = 0x140,
};

enum {
    EDECR_RESET_CATCH = 1 << 1,
    EDECR_STEP = 1 << 2,

    EDSCR_STATUS = 0x3F,
    STATUS_RESTARTING = 0x01,
    STATUS_RUNNING = 0x02,
    STATUS_REQUEST = 0x13,
    STATUS_HLT = 0x2F,
    EDSCR_LEVEL_SHIFT = 8,
    EDSCR_AARCH64_SHIFT = 10,
    EDSCR_ALL_AARCH64 = 0xF << EDSCR_AARCH64_SHIFT,
    EDSCR_MEMORY_ACCESS = 1 << 20,

    HALT_TRIGGER = 1 << 0,
    HALT_CHANNEL = 1 << 0,
    RESTART_CHANNEL = 1 << 1,
};

/* The core's component of that type has the same affinity. *base stays 0 if there is none. */
static bool find_companion(CortexA *core, unsigned device_type, uint64_t *base, GError **error)
{
    uint32_t own, other;
    if (*base)
        return cortex_a_unlock(core, *base, error);
    g_autoptr(GArray) candidates = cortex_a_find_components(core, device_type, error);
    if (!candidates || !mem_ap_read_word(core->ap, core->base + CORESIGHT_DEVAFF, &own, error))
        return false;
    for (unsigned i = 0; i < candidates->len && !*base; i++) {
        uint64_t candidate = g_array_index(candidates, uint64_t, i);
        if (!mem_ap_read_word(core->ap, candidate + CORESIGHT_DEVAFF, &other, error))
            return false;
        if (other == own)
            *base = candidate;
    }
    return !*base || cortex_a_unlock(core, *base, error);
}

static bool identify(CortexA *core, GError **error)
{
    uint32_t features;
    if (!mem_ap_read_word(core->ap, core->base + EDDFR, &features, error))
        return false;
    /* The version field of EDDFR is not defined, but an ARMv8 core has two of each at least. */
    core->breakpoint_count = (features >> 12 & 0xF) + 1;
    core->watchpoint_count = (features >> 20 & 0xF) + 1;
    if (core->breakpoint_count < 2 || core->watchpoint_count < 2)
        return fail(error, ERROR_UNSUPPORTED,
                    "EDDFR reads 0x%08x, which is no ARMv8 core; check the target's type and "
                    "-dbgbase",
                    features);
    if (core->settings.cti_base && core->settings.cti_ap != core->target.ap)
        return fail(error, ERROR_UNSUPPORTED, "the CTI must be on the core's own access port");
    core->cti_base = core->settings.cti_base ?: core->cti_base;
    return find_companion(core, DEVICE_CTI, &core->cti_base, error);
}

static void list_registers(CortexA *core)
{
    char name[8];
    for (unsigned i = 0; i < REGISTER_SP; i++) {
        g_snprintf(name, sizeof name, "x%u", i);
        cortex_a_add_register(core, name, CORE_FEATURE, "int", i);
    }
    cortex_a_add_register(core, "sp", CORE_FEATURE, "data_ptr", REGISTER_SP);
    cortex_a_add_register(core, "pc", CORE_FEATURE, "code_ptr", REGISTER_PC);
    cortex_a_add_register(core, "cpsr", CORE_FEATURE, "int", REGISTER_CPSR);
}

static bool find_sample_register(CortexA *core, SampleRegister *reg, GError **error)
{
    uint32_t devid;
    if (!mem_ap_read_word(core->ap, core->base + CORESIGHT_DEVID, &devid, error))
        return false;
    *reg = (SampleRegister){core->base + DBG_PCSR, core->base + EDPCSR_HIGH, SAMPLE_V8};
    if (devid & DEVID_PC_SAMPLE)
        return true;

    core->pmu_base = core->settings.pmu_base ?: core->pmu_base;
    if (!find_companion(core, DEVICE_CORE_PMU, &core->pmu_base, error))
        return false;
    if (!core->pmu_base)
        return fail(error, ERROR_UNSUPPORTED,
                    "this core has no EDPCSR, and the ROM table lists no PMU for it; "
                    "'aarch64 pmu_base' names one");
    *reg = (SampleRegister){core->pmu_base + PMPCSR, core->pmu_base + PMPCSR + 4, SAMPLE_V8};
    return mem_ap_read_word(core->ap, core->pmu_base + CORESIGHT_DEVID, &devid, error) &&
           (devid & DEVID_PC_SAMPLE ||
            fail(error, ERROR_UNSUPPORTED,
                 "this core has no PC sample register (EDPCSR or PMPCSR)"));
}

static bool is_halted(uint32_t status)
{
    status &= EDSCR_STATUS;
    return status != STATUS_RUNNING && status != STATUS_RESTARTING;
}

static HaltReason halt_reason(uint32_t status)
{
    static const HaltReason by_status[EDSCR_STATUS + 1] = {
        [0x07] = HALT_BREAKPOINT, [0x13] = HALT_REQUEST,      [0x1B] = HALT_STEP,
        [0x1F] = HALT_STEP,       [0x27] = HALT_VECTOR_CATCH, [0x2B] = HALT_WATCHPOINT,
        [0x2F] = HALT_BREAKPOINT, [0x37] = HALT_VECTOR_CATCH, [0x3B] = HALT_STEP,
    };
    return by_status[status & EDSCR_STATUS];
}

static bool met_breakpoint_instruction(uint32_t status)
{
    return (status & EDSCR_STATUS) == STATUS_HLT;
}

static unsigned level_of(uint32_t status)
{
    return status >> EDSCR_LEVEL_SHIFT & 3;
}

static bool is_privileged(const CortexA *core)
{
    return level_of(core->status) > 0;
}

static bool takes_instructions(uint32_t status)
{
    return status >> (EDSCR_AARCH64_SHIFT + level_of(status)) & 1;
}

static bool locate_watch(CortexA *core, uint64_t *address, GError **error)
{
    uint8_t bytes[8];
    if (!mem_ap_read(core->ap, core->base + EDWAR, 4, bytes, sizeof bytes, error))
        return false;
    *address = load_le(bytes, sizeof bytes);
    return true;
}

/* The gate comes first: through an open one, these events would reach the other cores. */
static bool prepare_to_halt(CortexA *core, GError **error)
{
    static const struct {
        unsigned offset;
        uint32_t mask, value;
    } settings[] = {
        {CTI_GATE, HALT_CHANNEL | RESTART_CHANNEL, 0},
        {CTI_HALT_CHANNELS, UINT32_MAX, HALT_CHANNEL},
        {CTI_RESTART_CHANNELS, UINT32_MAX, RESTART_CHANNEL},
        {CTI_CONTROL, 1, 1},
    };
    if (!core->cti_base)
        return fail(error, ERROR_UNSUPPORTED,
                    "halting takes a CTI, and the ROM table lists none for this core; use -cti");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (!cortex_a_save_and_set(core, SAVED_FOR_TRIGGERS, core->cti_base + settings[i].offset,
                                   settings[i].mask, settings[i].value, error))
            return false;
    }
    return true;
}

static void add_halt_request(CortexA *core, Batch *batch)
{
    batch_write(batch, core->cti_base + CTI_PULSE, HALT_CHANNEL);
}

/* The request lasts until it is acknowledged, and would halt the core again as it restarts. */
static void add_withdrawal(CortexA *core, Batch *batch)
{
    if (core->cti_base)
        batch_write(batch, core->cti_base + CTI_ACKNOWLEDGE, HALT_TRIGGER);
}

static bool has_restarted(const CortexA *core)
{
    return core->power & PRSR_WAS_RESTARTED || !cortex_a_is_up(core);
}

static void add_restart(CortexA *core, Batch *batch)
{
    batch_write(batch, core->cti_base + CTI_PULSE, RESTART_CHANNEL);
}

static bool restart(CortexA *core, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    size_t before = batch_read(batch, core->base + DBG_PRSR);
    add_restart(core, batch);
    size_t after = batch_read(batch, core->base + DBG_PRSR);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    cortex_a_note_power(core, batch_word(batch, before));
    core->power &= ~PRSR_WAS_RESTARTED;
    cortex_a_note_power(core, batch_word(batch, after));
    return cortex_a_await(core, cortex_a_read_power, has_restarted, "restart", error);
}

static bool arm_step(CortexA *core, GError **error)
{
    return cortex_a_save_and_set(core, SAVED_FOR_STEP, core->base + EDECR, EDECR_STEP, EDECR_STEP,
                                 error);
}

static bool arm_reset_catch(CortexA *core, GError **error)
{
    return cortex_a_save_and_set(core, SAVED_FOR_RESET, core->base + EDECR, EDECR_RESET_CATCH,
                                 EDECR_RESET_CATCH, error);
}

#define SYSTEM_REGISTER(op1, crn, crm, op2)                                                        \
    {0xD5380000 | (op1) << 16 | (crn) << 12 | (crm) << 8 | (op2) << 5,                             \
     0xD5180000 | (op1) << 16 | (crn) << 12 | (crm) << 8 | (op2) << 5}

/* Each exception level has its own copy of the registers that a fault overwrites. */
static Accessors accessors(const CortexA *core, unsigned id)
{
    static const unsigned op1_by_level[] = {0, 0, 4, 6};
    unsigned op1 = op1_by_level[level_of(core->status)];
    const Accessors special[] = {
        {0x910003E0, 0x9100001F},      /* mov, with sp */
        SYSTEM_REGISTER(3, 4, 5, 1),   /* DLR_EL0 */
        SYSTEM_REGISTER(3, 4, 5, 0),   /* DSPSR_EL0 */
        SYSTEM_REGISTER(op1, 4, 0, 0), /* SPSR */
        SYSTEM_REGISTER(op1, 4, 0, 1), /* ELR */
        SYSTEM_REGISTER(op1, 5, 2, 0), /* ESR */
        SYSTEM_REGISTER(op1, 6, 0, 0), /* FAR */
        SYSTEM_REGISTER(op1, 1, 0, 0), /* SCTLR */
    };
    return special[id - REGISTER_SP];
}

const Architecture armv8_architecture = {
    .arch = &arch_aarch64,
    .word_size = 8,
    .general_count = 31,
    .frame_registers = REGISTER_BIT(29) | REGISTER_BIT(30),
    .opcodes =
        {
            .transmit = 0xD5130400,                        /* msr dbgdtr_el0, x0 */
            .receive = 0xD5330400,                         /* mrs x0, dbgdtr_el0 */
            .transmit_data = 0xD5130501,                   /* msr dbgdtrtx_el0, x1 */
            .load = {0x38401401, 0x78402401, 0xB8404401},  /* ldrb w1, [x0], #1 ... */
            .store = {0x38001401, 0x78002401, 0xB8004401}, /* strb w1, [x0], #1 ... */
            .clean_line = 0xD50B7B20,                      /* dc cvau, x0 */
            .invalidate_code = 0xD508711F,                 /* ic ialluis */
            .wait_for_memory = 0xD5033F9F,                 /* dsb sy */
            .synchronize = 0xD5033FDF,                     /* isb */
            .return_from_fault = 0xD6BF03E0,               /* drps */
        },
    .control_bits = DSCR_HALTING_DEBUG | 1 << 19 | 7 << 21 | 1u << 31,
    .stream_mode = EDSCR_MEMORY_ACCESS,
    .interrupts_masked = 3 << 22,
    .state_bits = EDSCR_STATUS | EDSCR_ALL_AARCH64 | EDSCR_MEMORY_ACCESS,
    .halted_on_request = STATUS_REQUEST | EDSCR_ALL_AARCH64,
    .error_bits = 1 << 6,
    .overrun_bits = 7 << 26,
    .breakpoint_registers = 0x400,
    .watchpoint_registers = 0x800,
    .comparator_stride = 16,
    .control_offset = 8,
    .comparator_levels = 3 << 1 | 1 << 13,
    .identify = identify,
    .list_registers = list_registers,
    .accessors = accessors,
    .find_sample_register = find_sample_register,
    .is_halted = is_halted,
    .halt_reason = halt_reason,
    .met_breakpoint_instruction = met_breakpoint_instruction,
    .is_privileged = is_privileged,
    .locate_watch = locate_watch,
    .prepare_to_halt = prepare_to_halt,
    .add_halt_request = add_halt_request,
    .add_withdrawal = add_withdrawal,
    .add_open_itr = add_withdrawal,
    .takes_instructions = takes_instructions,
    .add_restart = add_restart,
    .restart = restart,
    .arm_step = arm_step,
    .arm_reset_catch = arm_reset_catch,
};
