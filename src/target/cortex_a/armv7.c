/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is particular to ARMv7-A and ARMv7-R (ARM DDI 0406, part C). */
#include "target/cortex_a/core.h"

#define CORE_FEATURE "org.gnu.gdb.arm.core"

enum {
    DBG_DIDR = 0x000,
    DBG_VCR = 0x01C,
    DBG_BVR = 0x100,
    DBG_WVR = 0x180,
    CONTROL_OFFSET = 0x40,
};

enum {
    DIDR_HAS_SECURITY = 1 << 12,
    DIDR_HAS_REGISTER_33 = 1 << 13,
    DIDR_HAS_DEVID = 1 << 15,
    VERSION_7 = 3,
    VERSION_7_1 = 5,
    DEVID1_NO_OFFSET = 1,

    DSCR_HALTED = 1 << 0,
    DSCR_RESTARTED = 1 << 1,
    DSCR_METHOD_OF_ENTRY = 0xF << 2,
    DSCR_ITR_ENABLE = 1 << 13,
    DSCR_DCC_MODE = 3 << 20,
    ENTRY_BY_BKPT = 3,

    RCR_HALT = 1 << 0,
    RCR_RESTART = 1 << 1,
    VCR_RESET = 1 << 0,
    VCR_SVC = 1 << 2,
    VCR_NON_SECURE_SVC = 1 << 26,
    BCR_MISMATCH = 4 << 20,

    MODE_USER = 0x10,
};

#define MIDR_MAKER_AND_PART 0xFF00FFF0u
#define MIDR_CORTEX_A9 0x4100C090u

static unsigned version_of(uint32_t didr)
{
    return didr >> 16 & 0xF;
}

static bool identify(CortexA *core, GError **error)
{
    uint32_t didr;
    if (!mem_ap_read_word(core->ap, core->base + DBG_DIDR, &didr, error))
        return false;
    if (version_of(didr) < VERSION_7 || version_of(didr) > VERSION_7_1)
        return fail(error, ERROR_UNSUPPORTED,
                    "DBGDIDR reads 0x%08x, which is no ARMv7 core; check the target's type and "
                    "-dbgbase",
                    didr);
    core->breakpoint_count = didr >> 24 & 0xF; /* there is one more, which is kept for stepping */
    core->watchpoint_count = (didr >> 28) + 1;
    return true;
}

static void list_registers(CortexA *core)
{
    char name[8];
    for (unsigned i = 0; i < 13; i++) {
        g_snprintf(name, sizeof name, "r%u", i);
        cortex_a_add_register(core, name, CORE_FEATURE, "int", i);
    }
    cortex_a_add_register(core, "sp", CORE_FEATURE, "data_ptr", 13);
    cortex_a_add_register(core, "lr", CORE_FEATURE, "int", 14);
    cortex_a_add_register(core, "pc", CORE_FEATURE, "code_ptr", REGISTER_PC);
    cortex_a_add_register(core, "cpsr", CORE_FEATURE, "int", REGISTER_CPSR);
}

static bool find_sample_register(CortexA *core, SampleRegister *reg, GError **error)
{
    uint32_t didr, devid = 0, devid1 = 0;
    if (!mem_ap_read_word(core->ap, core->base + DBG_DIDR, &didr, error))
        return false;
    bool has_devid1 = version_of(didr) >= VERSION_7_1;
    if (((has_devid1 || didr & DIDR_HAS_DEVID) &&
         !mem_ap_read_word(core->ap, core->base + CORESIGHT_DEVID, &devid, error)) ||
        (has_devid1 && !mem_ap_read_word(core->ap, core->base + CORESIGHT_DEVID1, &devid1, error)))
        return false;
    if (!(devid & DEVID_PC_SAMPLE) && !(didr & DIDR_HAS_REGISTER_33))
        return fail(error, ERROR_UNSUPPORTED, "this core has no PC sample register (DBGPCSR)");

    reg->address = core->base + (devid & DEVID_PC_SAMPLE ? DBG_PCSR : DBG_ITR);
    reg->format = (devid1 & 0xF) == DEVID1_NO_OFFSET ? SAMPLE_V7_PLAIN : SAMPLE_V7_OFFSET;
    if ((core->midr & MIDR_MAKER_AND_PART) == MIDR_CORTEX_A9) /* no ID register tells of this */
        reg->format = SAMPLE_V7_BRANCH_TARGET;
    return true;
}

static bool is_halted(uint32_t status)
{
    return status & DSCR_HALTED && status & DSCR_RESTARTED;
}

static unsigned method_of_entry(uint32_t status)
{
    return (status & DSCR_METHOD_OF_ENTRY) >> 2;
}

static HaltReason halt_reason(uint32_t status)
{
    static const HaltReason by_method_of_entry[16] = {
        [0] = HALT_REQUEST,    [1] = HALT_BREAKPOINT,   [2] = HALT_WATCHPOINT,
        [3] = HALT_BREAKPOINT, [5] = HALT_VECTOR_CATCH, [10] = HALT_WATCHPOINT,
    };
    return by_method_of_entry[method_of_entry(status)];
}

static bool met_breakpoint_instruction(uint32_t status)
{
    return method_of_entry(status) == ENTRY_BY_BKPT;
}

static bool is_privileged(const CortexA *core)
{
    return (core->stop.values[REGISTER_CPSR] & CPSR_MODE) != MODE_USER;
}

static bool takes_instructions(G_GNUC_UNUSED uint32_t status)
{
    return true;
}

static void add_halt_request(CortexA *core, Batch *batch)
{
    batch_write(batch, core->base + DBG_RCR, RCR_HALT);
}

static uint32_t control_of(const CortexA *core)
{
    return core->status & armv7_architecture.control_bits;
}

static void add_open_itr(CortexA *core, Batch *batch)
{
    batch_write(batch, core->base + DBG_DSCR, control_of(core) | DSCR_ITR_ENABLE);
}

static void add_close_itr(CortexA *core, Batch *batch)
{
    batch_write(batch, core->base + DBG_DSCR, control_of(core) & ~DSCR_ITR_ENABLE);
}

static bool has_restarted(const CortexA *core)
{
    return core->status & DSCR_RESTARTED;
}

static void add_restart(CortexA *core, Batch *batch)
{
    batch_write(batch, core->base + DBG_RCR, RCR_RESTART | RCR_CLEAR_ERRORS);
}

static bool restart(CortexA *core, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    add_close_itr(core, batch);
    add_restart(core, batch);
    size_t status = batch_read(batch, core->base + DBG_DSCR);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    core->status = batch_word(batch, status);
    return cortex_a_await(core, cortex_a_read_status, has_restarted, "restart", error);
}

/* There is no step: a breakpoint matches every address but the PC's. */
static bool arm_step(CortexA *core, GError **error)
{
    uint64_t value = core->base + DBG_BVR + 4 * (uint64_t)core->breakpoint_count;
    unsigned length = core->stop.values[REGISTER_CPSR] & CPSR_THUMB ? 2 : 4;
    uint32_t pc = core->stop.values[REGISTER_PC] & -length;
    /* A vector catch, like a breakpoint, would halt the core before its first instruction. */
    return (!core->catching_traps ||
            cortex_a_save_and_set(core, SAVED_FOR_STEP, core->base + DBG_VCR,
                                  VCR_SVC | VCR_NON_SECURE_SVC, 0, error)) &&
           cortex_a_save_and_set(core, SAVED_FOR_STEP, value, UINT32_MAX, pc & ~3u, error) &&
           cortex_a_save_and_set(core, SAVED_FOR_STEP, value + CONTROL_OFFSET, UINT32_MAX,
                                 cortex_a_breakpoint_control(core, pc, length) | BCR_MISMATCH,
                                 error);
}

static bool arm_reset_catch(CortexA *core, GError **error)
{
    return cortex_a_save_and_set(core, SAVED_FOR_RESET, core->base + DBG_VCR, VCR_RESET, VCR_RESET,
                                 error);
}

static bool arm_svc_catch(CortexA *core, GError **error)
{
    uint32_t didr;
    if (!mem_ap_read_word(core->ap, core->base + DBG_DIDR, &didr, error))
        return false;
    uint32_t vectors = VCR_SVC | (didr & DIDR_HAS_SECURITY ? VCR_NON_SECURE_SVC : 0);
    return cortex_a_save_and_set(core, SAVED_FOR_SVC, core->base + DBG_VCR, vectors, vectors,
                                 error);
}

static Accessors accessors(G_GNUC_UNUSED const CortexA *core, unsigned id)
{
    static const Accessors special[] = {
        [REGISTER_PC] = {0xE1A0000F, 0xE1A0F000},          /* mov */
        [REGISTER_CPSR] = {0xE10F0000, 0xE12FF000},        /* mrs, msr */
        [REGISTER_FIRST_FAULT] = {0xEE150F10, 0xEE050F10}, /* DFSR */
        {0xEE160F10, 0xEE060F10},                          /* DFAR */
        [REGISTER_SCTLR] = {.read = 0xEE110F10},
        [REGISTER_SPSR] = {.read = 0xE14F0000},
    };
    return special[id];
}

const Architecture armv7_architecture = {
    .arch = &arch_arm,
    .word_size = 4,
    .general_count = 15,
    .frame_registers = REGISTER_BIT(7) | REGISTER_BIT(11) | REGISTER_BIT(13) | REGISTER_BIT(14),
    .opcodes =
        {
            .transmit = 0xEE000E15, /* mcr p14, 0, r0, c0, c5, 0 */
            .receive = 0xEE100E15,  /* mrc p14, 0, r0, c0, c5, 0 */
            .register_shift = 12,
            .transmit_data = 0xEE001E15,
            .load = {0xE4D01001, 0xE0D010B2, 0xE4901004},  /* ldrb r1, [r0], #1 ... */
            .store = {0xE4C01001, 0xE0C010B2, 0xE4801004}, /* strb r1, [r0], #1 ... */
            .stream_load = 0xECB05E01,                     /* ldc p14, c5, [r0], #4 */
            .stream_store = 0xECA05E01,                    /* stc p14, c5, [r0], #4 */
            .clean_line = 0xEE070F3B,                      /* DCCMVAU */
            .invalidate_code = 0xEE070F15,                 /* ICIALLU */
            .wait_for_memory = 0xEE070F9A,                 /* CP15DSB */
            .synchronize = 0xEE070F95,                     /* CP15ISB */
        },
    .control_bits = 0x3F << 10,
    .stream_mode = 2 << 20,
    .interrupts_masked = 1 << 11,
    .state_bits = DSCR_HALTED | DSCR_RESTARTED | DSCR_METHOD_OF_ENTRY | DSCR_DCC_MODE,
    .halted_on_request = DSCR_HALTED | DSCR_RESTARTED,
    .itr_enable = DSCR_ITR_ENABLE,
    .error_bits = 7 << 6,
    .breakpoint_registers = DBG_BVR,
    .watchpoint_registers = DBG_WVR,
    .comparator_stride = 4,
    .control_offset = CONTROL_OFFSET,
    .comparator_levels = 3 << 1,
    .identify = identify,
    .list_registers = list_registers,
    .accessors = accessors,
    .find_sample_register = find_sample_register,
    .is_halted = is_halted,
    .halt_reason = halt_reason,
    .met_breakpoint_instruction = met_breakpoint_instruction,
    .is_privileged = is_privileged,
    .add_halt_request = add_halt_request,
    .add_open_itr = add_open_itr,
    .add_close_itr = add_close_itr,
    .takes_instructions = takes_instructions,
    .add_restart = add_restart,
    .restart = restart,
    .arm_step = arm_step,
    .arm_reset_catch = arm_reset_catch,
    .arm_svc_catch = arm_svc_catch,
};
