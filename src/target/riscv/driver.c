/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells which kind of hart it is, and ties the driver's parts together. */
#include "target/riscv/hart.h"

#include <inttypes.h>

void riscv_use_settings(Target *target, const RiscvSettings *settings)
{
    hart_of(target)->settings = settings;
}

void riscv_set_memory_order(Target *target, MemoryOrder order)
{
    hart_of(target)->memory_order = order;
}

void riscv_expose_csr(Target *target, unsigned number, const char *name)
{
    Hart *hart = hart_of(target);
    if (!hart->exposed)
        hart->exposed = g_array_new(false, false, sizeof(Register));
    Register reg = {.name = g_intern_string(name), .id = number};
    g_array_append_val(hart->exposed, reg);
}

static bool open_transport(Hart *hart, GError **error)
{
    if (!hart->dmi)
        hart->dmi = dmi_open(hart->target.tap, hart->settings->instructions, error);
    return hart->dmi != NULL;
}

bool riscv_access_module(Target *target, unsigned address, bool write, uint32_t *value,
                         GError **error)
{
    Hart *hart = hart_of(target);
    LINK_LOCKED(target->tap->chain->adapter->lock);
    target_note_change(target);
    return open_transport(hart, error) && (write ? dmi_write(hart->dmi, address, *value, error)
                                                 : dmi_read(hart->dmi, address, value, error));
}

/* The register may be missing or read as 0; then the base instruction set is assumed. */
static bool read_misa(Hart *hart, void *misa, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (hart_read_csr(hart, CSR_MISA, misa, &failure) || error_is(failure, ERROR_FAULT))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* A hart tells its width only while halted. */
static bool identify(Hart *hart, GError **error)
{
    Target *target = &hart->target;
    uint64_t misa = 0;
    uint32_t status;
    if (!hart_read_status(hart, &status, error))
        return false;
    target->examine_skipped = hart->settings->spares_running_harts && status & STATUS_RUNNING;
    if (target->examine_skipped)
        return fail(error, ERROR_STATE, "it would have to be halted for a moment");
    if (!hart_while_halted(hart, read_misa, &misa, error))
        return false;
    g_message("[%s] RISC-V hart %u, identified in a brief halt: XLEN=%u, misa=0x%" PRIx64
              ", debug version %s",
              target->name, target->core_id, hart->xlen, misa,
              hart->version == VERSION_1_0 ? "1.0" : "0.13");
    target->arch = &arch_riscv;
    target->gdb_architecture = hart->xlen == 64 ? "riscv:rv64" : "riscv:rv32";
    target->address_size = hart->xlen / 8;
    hart_list_registers(hart, misa);
    return true;
}

static bool examine(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    target->lock = target->tap->chain->adapter->lock;
    LINK_LOCKED(target->lock);
    if (target->dap)
        return fail(error, ERROR_UNSUPPORTED,
                    "a RISC-V hart behind an Arm debug port is not supported; it needs a JTAG "
                    "transport of its own, named with -chain-position");
    return open_transport(hart, error) && hart_examine_module(hart, error) &&
           (target->examined || identify(hart, error));
}

static void finalize(Target *target)
{
    g_clear_pointer(&hart_of(target)->dmi, dmi_free);
    g_clear_pointer(&hart_of(target)->exposed, g_array_unref);
}

const TargetType riscv_type = {
    .name = "riscv",
    .size = sizeof(Hart),
    .examine = examine,
    .detach = riscv_detach,
    .finalize = finalize,
    .refresh = riscv_refresh,
    .halt = riscv_halt,
    .resume = riscv_resume,
    .step = riscv_step,
    .catch_breakpoints = riscv_catch_breakpoints,
    .describe_halt = riscv_describe_halt,
    .prepare_reset = riscv_prepare_reset,
    .soft_reset = riscv_soft_reset,
    .finish_reset = riscv_finish_reset,
    .read_register = riscv_read_register,
    .write_register = riscv_write_register,
    .read_memory = riscv_read_memory,
    .write_memory = riscv_write_memory,
    .set_breakpoint = riscv_set_breakpoint,
    .clear_breakpoint = riscv_clear_breakpoint,
    .batches = &riscv_batches,
    .halting = &riscv_halting,
    .no_pc_register = "a RISC-V hart has no PC sample register",
};
