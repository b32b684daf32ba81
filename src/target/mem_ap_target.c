/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/mem_ap_target.h"

#include "target/type.h"

#define WIDEST_ACCESS 4

static MemAp *port_of(const Target *target)
{
    return mem_ap_get(target->dap, target->ap);
}

static bool examine(Target *target, GError **error)
{
    if (!target->has_ap)
        return fail(error, ERROR_INVALID, "a mem_ap target needs -ap-num");
    target->lock = dap_adapter(target->dap)->lock;
    target->arch = &arch_arm;
    target->address_size = 4;
    LINK_LOCKED(target->lock);
    return mem_ap_examine(port_of(target), error);
}

static bool refresh(Target *target, G_GNUC_UNUSED GError **error)
{
    target_note_state(target, TARGET_RUNNING);
    return true;
}

/* The cores beside it reset the chip. */
static bool soft_reset(G_GNUC_UNUSED Target *target, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool read_memory(Target *target, uint64_t address, unsigned width, void *bytes, size_t size,
                        GError **error)
{
    return mem_ap_read(port_of(target), address, MIN(width, WIDEST_ACCESS), bytes, size, error);
}

static bool write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                         size_t size, GError **error)
{
    return mem_ap_write(port_of(target), address, MIN(width, WIDEST_ACCESS), bytes, size, error);
}

const TargetType mem_ap_type = {
    .name = "mem_ap",
    .size = sizeof(Target),
    .examine = examine,
    .refresh = refresh,
    .soft_reset = soft_reset,
    .read_memory = read_memory,
    .write_memory = write_memory,
};
