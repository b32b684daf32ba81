/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWT_PCSR, the PC sample register. */
#include "target/cortex_m/core.h"

#define PCSR_ABSENT 0u

/* Halted or forbidden; and where a core in lock-up fetches from, which is no address of code. */
#define PCSR_NO_ADDRESS 0xFFFFFFFFu
#define LOCKUP_ADDRESS_V7 0xFFFFFFFEu
#define LOCKUP_ADDRESS_V8 0xEFFFFFFEu

static bool open_register(Target *target, GError **error)
{
    return cortex_m_hold_trace(cortex_m(target), error);
}

static bool prepare(Target *target, GError **error)
{
    return cortex_m_enable_trace(cortex_m(target), error);
}

static bool close_register(Target *target, GError **error)
{
    return cortex_m_release_trace(cortex_m(target), error);
}

static void add_reads(G_GNUC_UNUSED Target *target, Batch *batch, AccessKind kind, unsigned count)
{
    batch_repeat(batch, kind, DWT_PCSR, count);
}

static PcReading decode(G_GNUC_UNUSED Target *target, const uint32_t *word, uint64_t *pc)
{
    if (*word == PCSR_ABSENT)
        return PC_UNIMPLEMENTED;
    if (*word == PCSR_NO_ADDRESS || *word == LOCKUP_ADDRESS_V7 || *word == LOCKUP_ADDRESS_V8)
        return PC_NONE;
    *pc = *word & ~1u;
    return PC_VALID;
}

const PcRegisterOps cortex_m_pc_register = {
    .name = "DWT_PCSR",
    .open = open_register,
    .prepare = prepare,
    .close = close_register,
    .add_reads = add_reads,
    .decode = decode,
};
