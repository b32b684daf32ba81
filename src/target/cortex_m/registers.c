/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The core's registers, which pass through DCRSR and DCRDR. */
#include "target/cortex_m/core.h"

#define PROFILE_FEATURE "org.gnu.gdb.arm.m-profile"
#define SYSTEM_FEATURE "org.gnu.gdb.arm.m-system"
#define FPU_FEATURE "org.gnu.gdb.arm.vfp"

/* A Register's id is its selector, and above that its first bit within the selected word. */
#define SELECTOR_BITS 8
#define SPECIAL_BYTE(n) (SELECT_SPECIAL | 8 * (n) << SELECTOR_BITS)

#define XPSR_EXCEPTION 0x1FFu
#define SPECIAL_USES_PSP (1u << 25)

static void add_register(CortexM *core, const char *name, unsigned bits, const char *feature,
                         const char *type, unsigned id)
{
    Register reg = {g_intern_string(name), bits, feature, type, id};
    g_array_append_val(core->target.registers, reg);
}

void cortex_m_list_registers(CortexM *core)
{
    char name[8];
    for (unsigned i = 0; i < SELECT_SP; i++) {
        g_snprintf(name, sizeof name, "r%u", i);
        add_register(core, name, 32, PROFILE_FEATURE, "int", i);
    }
    add_register(core, "sp", 32, PROFILE_FEATURE, "data_ptr", SELECT_SP);
    add_register(core, "lr", 32, PROFILE_FEATURE, "int", SELECT_LR);
    add_register(core, "pc", 32, PROFILE_FEATURE, "code_ptr", SELECT_PC);
    add_register(core, "xPSR", 32, PROFILE_FEATURE, "int", SELECT_XPSR);
    add_register(core, "msp", 32, SYSTEM_FEATURE, "data_ptr", SELECT_MSP);
    add_register(core, "psp", 32, SYSTEM_FEATURE, "data_ptr", SELECT_PSP);
    add_register(core, "primask", 8, SYSTEM_FEATURE, "uint8", SPECIAL_BYTE(0));
    add_register(core, "basepri", 8, SYSTEM_FEATURE, "uint8", SPECIAL_BYTE(1));
    add_register(core, "faultmask", 8, SYSTEM_FEATURE, "uint8", SPECIAL_BYTE(2));
    add_register(core, "control", 8, SYSTEM_FEATURE, "uint8", SPECIAL_BYTE(3));
    if (!core->has_fpu)
        return;
    for (unsigned i = 0; i < 16; i++) {
        g_snprintf(name, sizeof name, "d%u", i);
        add_register(core, name, 64, FPU_FEATURE, "ieee_double", SELECT_S0 + 2 * i);
    }
    add_register(core, "fpscr", 32, FPU_FEATURE, "int", SELECT_FPSCR);
}

bool cortex_m_save_dcrdr(CortexM *core, GError **error)
{
    core->dcrdr_saved = core->dcrdr_saved || mem_ap_read_word(core->ap, DCRDR, &core->dcrdr, error);
    return core->dcrdr_saved;
}

bool cortex_m_restore_dcrdr(CortexM *core, GError **error)
{
    core->dcrdr_saved =
        core->dcrdr_saved && !mem_ap_write_word(core->ap, DCRDR, core->dcrdr, error);
    return !core->dcrdr_saved;
}

/* Runs a batch that starts a transfer and then reads DHCSR first. */
static bool start_transfer(CortexM *core, Batch *batch, bool *ready, GError **error)
{
    if (!cortex_m_save_dcrdr(core, error) || !mem_ap_run(core->ap, batch, error))
        return false;
    uint32_t status = batch_word(batch, 0);
    cortex_m_note_status(core, status);
    *ready = core->fast_registers = status & S_REGRDY;
    if (!(status & S_HALT))
        return fail(error, ERROR_STATE, "target %s is not halted", core->target.name);
    return *ready || cortex_m_await(core, S_REGRDY, "transfer a register", error);
}

static const unsigned snapshot_selectors[] = {SELECT_PC, 0, 1};

bool cortex_m_take_snapshot(CortexM *core, GError **error)
{
    if (!core->fast_registers)
        return cortex_m_read_selected(core, SELECT_PC, &core->halt_pc, error);
    g_autoptr(Batch) batch = batch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(snapshot_selectors); i++) {
        batch_write(batch, DCRSR, snapshot_selectors[i]);
        batch_read(batch, DHCSR);
        batch_read(batch, DCRDR);
    }
    bool ready;
    if (!start_transfer(core, batch, &ready, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(snapshot_selectors); i++) {
        cortex_m_note_status(core, batch_word(batch, 2 * i));
        ready &= (batch_word(batch, 2 * i) & S_REGRDY) != 0;
        core->snapshot[i] = batch_word(batch, 2 * i + 1);
    }
    core->halt_pc = core->snapshot[0];
    core->has_snapshot = ready;
    return ready || (cortex_m_await(core, S_REGRDY, "transfer a register", error) &&
                     cortex_m_read_selected(core, SELECT_PC, &core->halt_pc, error));
}

static uint32_t *find_in_snapshot(CortexM *core, unsigned selector)
{
    for (size_t i = 0; core->has_snapshot && i < G_N_ELEMENTS(snapshot_selectors); i++) {
        if (snapshot_selectors[i] == selector)
            return &core->snapshot[i];
    }
    return NULL;
}

bool cortex_m_read_selected(CortexM *core, unsigned selector, uint32_t *value, GError **error)
{
    /* Users may change registers behind the driver's back, so they always get a fresh reading. */
    const uint32_t *known = core->target.in_halt_handler ? find_in_snapshot(core, selector) : NULL;
    if (known) {
        *value = *known;
        return true;
    }
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, DCRSR, selector);
    batch_read(batch, DHCSR);
    size_t data = batch_read(batch, DCRDR);
    bool ready;
    if (!start_transfer(core, batch, &ready, error))
        return false;
    *value = batch_word(batch, data);
    return ready || mem_ap_read_word(core->ap, DCRDR, value, error);
}

bool cortex_m_write_selected(CortexM *core, unsigned selector, uint32_t value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, DCRDR, value);
    batch_write(batch, DCRSR, selector | DCRSR_WRITE);
    batch_read(batch, DHCSR);
    uint32_t *known = find_in_snapshot(core, selector);
    if (known)
        *known = value;
    bool ready, written = start_transfer(core, batch, &ready, error);
    core->has_snapshot &= written;
    return written;
}

static unsigned selector_of(const Register *reg)
{
    return reg->id & ((1u << SELECTOR_BITS) - 1);
}

bool cortex_m_read_register(Target *target, const Register *reg, uint64_t *value, GError **error)
{
    uint32_t low, high = 0;
    if (!cortex_m_read_selected(cortex_m(target), selector_of(reg), &low, error) ||
        (reg->bits == 64 &&
         !cortex_m_read_selected(cortex_m(target), selector_of(reg) + 1, &high, error)))
        return false;
    *value = reg->bits == 8 ? low >> (reg->id >> SELECTOR_BITS) & 0xFF : (uint64_t)high << 32 | low;
    return true;
}

bool cortex_m_write_register(Target *target, const Register *reg, uint64_t value, GError **error)
{
    CortexM *core = cortex_m(target);
    unsigned selector = selector_of(reg);
    uint32_t low = value;
    if (reg->bits == 8) {
        unsigned shift = reg->id >> SELECTOR_BITS;
        if (!cortex_m_read_selected(core, selector, &low, error))
            return false;
        low = (low & ~(0xFFu << shift)) | (value & 0xFF) << shift;
    } else if (selector == SELECT_PC) {
        low &= ~1u; /* the Thumb bit of a function's address */
    }
    return cortex_m_write_selected(core, selector, low, error) &&
           (reg->bits != 64 || cortex_m_write_selected(core, selector + 1, value >> 32, error));
}

static char *describe_mode(unsigned exception)
{
    static const char *const system_exceptions[16] = {
        [1] = "Reset",    [2] = "NMI",           [3] = "HardFault",   [4] = "MemManage",
        [5] = "BusFault", [6] = "UsageFault",    [7] = "SecureFault", [11] = "SVCall",
        [14] = "PendSV",  [12] = "DebugMonitor", [15] = "SysTick",
    };
    if (exception == 0)
        return g_strdup("Thread ");
    if (exception >= G_N_ELEMENTS(system_exceptions))
        return g_strdup_printf("Handler External Interrupt(%zu)",
                               exception - G_N_ELEMENTS(system_exceptions));
    const char *name = system_exceptions[exception];
    return g_strconcat("Handler ", name ? name : "RESERVED", NULL);
}

char *cortex_m_describe_halt(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    uint32_t xpsr, pc, sp, special;
    if (!cortex_m_read_selected(core, SELECT_XPSR, &xpsr, error) ||
        !cortex_m_read_selected(core, SELECT_PC, &pc, error) ||
        !cortex_m_read_selected(core, SELECT_SP, &sp, error) ||
        !cortex_m_read_selected(core, SELECT_SPECIAL, &special, error))
        return NULL;
    unsigned exception = xpsr & XPSR_EXCEPTION;
    g_autofree char *mode = describe_mode(exception);
    return g_strdup_printf("halted due to %s, current mode: %s\nxPSR: 0x%08x pc: 0x%08x %s: 0x%08x",
                           halt_reason_name(target->halt_reason), mode, xpsr, pc,
                           !exception && (special & SPECIAL_USES_PSP) ? "psp" : "msp", sp);
}
