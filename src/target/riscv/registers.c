/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Registers: by abstract command where the module can, else through s0 and the program buffer. */
#include "target/riscv/hart.h"

#define CPU_FEATURE "org.gnu.gdb.riscv.cpu"
#define FPU_FEATURE "org.gnu.gdb.riscv.fpu"
#define CSR_FEATURE "org.gnu.gdb.riscv.csr"
#define VIRTUAL_FEATURE "org.gnu.gdb.riscv.virtual"

#define MISA_HAS(misa, letter) ((misa) >> ((letter) - 'A') & 1)
#define MSTATUS_FS (3u << 13)
#define EMBEDDED_REGISTERS 16

/* Instructions that move a register to s0 or from it, less the register's number. */
#define CSRR_S0 0x00002473u
#define CSRW_S0 0x00041073u
#define FMV_S0_FROM_SINGLE 0xE0000453u
#define FMV_SINGLE_FROM_S0 0xF0040053u
#define FMV_DOUBLE 0x02000000u

static const char *const integer_names[] = {
    "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "fp", "s1", "a0",
    "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

static const RegisterAlias aliases[] = {{"s0", "fp"}, {0}};

static const char *const float_names[] = {
    "ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1",  "fa0",
    "fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4",  "fs5",
    "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
};

static const char *const float_status_names[] = {"fflags", "frm", "fcsr"};

/* Those that every hart with machine mode has. `riscv expose_csrs` adds more. */
static const struct {
    const char *name;
    unsigned number;
} csrs[] = {
    {"mstatus", CSR_MSTATUS}, {"misa", CSR_MISA},   {"mie", 0x304},     {"mtvec", 0x305},
    {"mscratch", 0x340},      {"mepc", 0x341},      {"mcause", 0x342},  {"mtval", 0x343},
    {"mip", 0x344},           {"dcsr", CSR_DCSR},   {"dpc", CSR_DPC},   {"mcycle", 0xB00},
    {"minstret", 0xB02},      {"mvendorid", 0xF11}, {"marchid", 0xF12}, {"mimpid", 0xF13},
    {"mhartid", 0xF14},
};

static void add(Hart *hart, Register reg)
{
    if (!target_find_register(&hart->target, reg.name))
        g_array_append_val(hart->target.registers, reg);
}

void hart_list_registers(Hart *hart, uint64_t misa)
{
    unsigned xlen = hart->xlen;
    unsigned count = MISA_HAS(misa, 'E') ? EMBEDDED_REGISTERS : G_N_ELEMENTS(integer_names);
    for (unsigned i = 0; i < count; i++) {
        const char *type = i == X_RA ? "code_ptr" : i == X_SP || i == X_S0 ? "data_ptr" : "int";
        add(hart, (Register){integer_names[i], xlen, CPU_FEATURE, type, REGNO_X0 + i});
    }
    add(hart, (Register){"pc", xlen, CPU_FEATURE, "code_ptr", CSR_DPC});

    hart->flen = MISA_HAS(misa, 'D') ? 64 : MISA_HAS(misa, 'F') ? 32 : 0;
    const char *type = hart->flen == 64 ? "ieee_double" : "ieee_single";
    for (unsigned i = 0; hart->flen && i < G_N_ELEMENTS(float_names); i++)
        add(hart, (Register){float_names[i], hart->flen, FPU_FEATURE, type, REGNO_F0 + i});
    for (unsigned i = 0; hart->flen && i < G_N_ELEMENTS(float_status_names); i++)
        add(hart, (Register){float_status_names[i], 32, FPU_FEATURE, "int", CSR_FFLAGS + i});

    for (size_t i = 0; i < G_N_ELEMENTS(csrs); i++)
        add(hart, (Register){csrs[i].name, xlen, CSR_FEATURE, "int", csrs[i].number});
    for (unsigned i = 0; hart->exposed && i < hart->exposed->len; i++) {
        const Register *reg = &g_array_index(hart->exposed, Register, i);
        add(hart, (Register){reg->name, xlen, CSR_FEATURE, "int", reg->id});
    }
    add(hart, (Register){"priv", 8, VIRTUAL_FEATURE, "uint8", CSR_DCSR});
    hart->target.register_aliases = aliases;
}

/* A read into *value, or a write of it. */
typedef struct {
    unsigned regno, bits;
    bool write;
    uint64_t *value;
} Transfer;

static bool by_command(Hart *hart, const Transfer *transfer, GError **error)
{
    g_autoptr(Batch) batch = commands_begin(hart);
    if (transfer->write)
        commands_add_write(hart, batch, transfer->regno, transfer->bits, *transfer->value, 0);
    else
        commands_add_read(hart, batch, transfer->regno, transfer->bits, 0);
    if (!commands_run(hart, batch, error))
        return false;
    if (!transfer->write)
        *transfer->value = commands_value(batch, 0, transfer->bits);
    return true;
}

static uint32_t move_instruction(const Transfer *transfer)
{
    if (transfer->regno < REGNO_X0)
        return transfer->regno << 20 | (transfer->write ? CSRW_S0 : CSRR_S0);
    uint32_t index = transfer->regno - REGNO_F0, format = transfer->bits == 64 ? FMV_DOUBLE : 0;
    return format |
           (transfer->write ? FMV_SINGLE_FROM_S0 | index << 7 : FMV_S0_FROM_SINGLE | index << 15);
}

static bool by_program(Hart *hart, const Transfer *transfer, GError **error)
{
    if (transfer->bits > hart->xlen)
        return fail(error, ERROR_UNSUPPORTED, "it is wider than the hart's integer registers");
    if (!scratch_save(hart, SLOT_BIT(X_S0), error))
        return false;
    g_autoptr(Batch) batch = commands_begin(hart);
    commands_add_program(hart, batch, (uint32_t[]){move_instruction(transfer)}, 1);
    commands_add_write(hart, batch, REGNO_X0 + X_S0, hart->xlen,
                       transfer->write ? *transfer->value : 0, COMMAND_POSTEXEC);
    if (!transfer->write)
        commands_add_read(hart, batch, REGNO_X0 + X_S0, transfer->bits, 0);
    if (!commands_run(hart, batch, error))
        return false;
    if (!transfer->write)
        *transfer->value = commands_value(batch, 0, transfer->bits);
    return true;
}

/* For all but the integer registers. */
static bool by_command_or_program(Hart *hart, const Transfer *transfer, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!hart->abstract_csrs && transfer->regno < REGNO_X0)
        return by_program(hart, transfer, error);
    if (by_command(hart, transfer, &failure))
        return true;
    bool refused = error_is(failure, ERROR_UNSUPPORTED) || error_is(failure, ERROR_FAULT);
    if (refused && hart->program_room > 0)
        return by_program(hart, transfer, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Sets *works unless the module refuses to read the register at that width. */
static bool try_reading(Hart *hart, unsigned regno, unsigned bits, bool *works, GError **error)
{
    uint64_t value;
    g_autoptr(GError) failure = NULL;
    *works = by_command(hart, &(Transfer){regno, bits, false, &value}, &failure);
    if (*works || error_is(failure, ERROR_UNSUPPORTED) || error_is(failure, ERROR_FAULT))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool hart_probe_xlen(Hart *hart, GError **error)
{
    bool wide;
    if (hart->xlen)
        return true;
    if (!try_reading(hart, REGNO_X0 + X_S0, 64, &wide, error) ||
        !try_reading(hart, CSR_DPC, wide ? 64 : 32, &hart->abstract_csrs, error))
        return false;
    hart->xlen = wide ? 64 : 32;
    return true;
}

bool hart_read_csr(Hart *hart, unsigned number, uint64_t *value, GError **error)
{
    if (number != CSR_DPC || !(hart->valid & SLOT_BIT(SLOT_PC)))
        return by_command_or_program(hart, &(Transfer){number, hart->xlen, false, value}, error);
    *value = hart->values[SLOT_PC];
    return true;
}

void hart_add_dpc_program(const Hart *hart, Batch *batch)
{
    commands_add_program(hart, batch, (uint32_t[]){CSR_DPC << 20 | CSRR_S0}, 1);
}

/*
 * The hart is halted for every scan here, so there are no more than needed. A command transfers
 * first and runs the program second. If the hart is too slow, the usual reads take over.
 */
bool hart_read_dpc_and_dcsr(Hart *hart, uint64_t *dcsr, GError **error)
{
    const unsigned s0 = REGNO_X0 + X_S0;
    if (!scratch_save(hart, SLOT_BIT(X_S0), error))
        return false;
    g_autoptr(Batch) batch = batch_new();
    commands_add_run(hart, batch);
    if (dcsr)
        batch_write(batch, DM_PROGBUF0, CSR_DCSR << 20 | CSRR_S0);
    size_t pc = commands_add_read(hart, batch, s0, hart->xlen, dcsr ? COMMAND_POSTEXEC : 0);
    size_t status = dcsr ? commands_add_read(hart, batch, s0, 32, 0) : 0;
    commands_add_write(hart, batch, s0, hart->xlen, hart->values[X_S0], 0);
    size_t abstractcs = batch_read(batch, DM_ABSTRACTCS);
    if (!dmi_run(hart->dmi, batch, error))
        return false;
    if (!commands_succeeded(batch_word(batch, abstractcs)))
        return commands_await(hart, error) && (!dcsr || hart_read_csr(hart, CSR_DCSR, dcsr, error));
    hart->dirty &= ~SLOT_BIT(X_S0);
    hart->valid |= SLOT_BIT(SLOT_PC);
    hart->values[SLOT_PC] = commands_value(batch, pc, hart->xlen);
    if (dcsr)
        *dcsr = batch_word(batch, status);
    return true;
}

bool hart_write_csr(Hart *hart, unsigned number, uint64_t value, GError **error)
{
    return by_command_or_program(hart, &(Transfer){number, hart->xlen, true, &value}, error);
}

static bool is_integer(const Register *reg)
{
    return reg->id >= REGNO_X0 && reg->id < REGNO_F0;
}

/* The mode that the hart was in, and returns to: a field of dcsr. */
static bool is_privilege(const Register *reg)
{
    return g_str_equal(reg->feature, VIRTUAL_FEATURE);
}

/* While the FPU is off its registers trap, and switching it on would change mstatus. */
static bool check_reachable(Hart *hart, const Register *reg, GError **error)
{
    uint64_t mstatus;
    if (!g_str_equal(reg->feature, FPU_FEATURE))
        return true;
    return hart_read_csr(hart, CSR_MSTATUS, &mstatus, error) &&
           (mstatus & MSTATUS_FS || fail(error, ERROR_STATE, "the FPU is off"));
}

static bool read_register(Hart *hart, const Register *reg, uint64_t *value, GError **error)
{
    if (is_integer(reg)) {
        if (!scratch_fetch(hart, SLOT_BIT(reg->id - REGNO_X0), error))
            return false;
        *value = hart->values[reg->id - REGNO_X0];
        return true;
    }
    if (!check_reachable(hart, reg, error))
        return false;
    if (reg->id >= REGNO_X0)
        return by_command_or_program(hart, &(Transfer){reg->id, reg->bits, false, value}, error);
    if (!hart_read_csr(hart, reg->id, value, error))
        return false;
    if (is_privilege(reg))
        *value &= DCSR_PRIVILEGE;
    return true;
}

static bool write_register(Hart *hart, const Register *reg, uint64_t value, GError **error)
{
    /* Restore first, or a later restore would undo the write. */
    if (!check_reachable(hart, reg, error) || !scratch_restore(hart, error))
        return false;
    scratch_invalidate(hart);
    if (is_privilege(reg)) {
        uint64_t dcsr;
        if (value > DCSR_PRIVILEGE)
            return fail(error, ERROR_INVALID, "it is 0 (user), 1 (supervisor) or 3 (machine)");
        if (!hart_read_csr(hart, CSR_DCSR, &dcsr, error))
            return false;
        value |= dcsr & ~(uint64_t)DCSR_PRIVILEGE;
    }
    if (reg->id < REGNO_X0)
        return hart_write_csr(hart, reg->id, value, error);
    return (is_integer(reg) ? by_command : by_command_or_program)(
        hart, &(Transfer){reg->id, reg->bits, true, &value}, error);
}

bool riscv_read_register(Target *target, const Register *reg, uint64_t *value, GError **error)
{
    Hart *hart = hart_of(target);
    return scratch_finish(hart, read_register(hart, reg, value, error), error) ||
           fail_within(error, "cannot read %s: ", reg->name);
}

bool riscv_write_register(Target *target, const Register *reg, uint64_t value, GError **error)
{
    Hart *hart = hart_of(target);
    return scratch_finish(hart, write_register(hart, reg, value, error), error) ||
           fail_within(error, "cannot write %s: ", reg->name);
}
