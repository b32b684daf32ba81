/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The PC sample register: DBGPCSR, EDPCSR or PMPCSR. */
#include "target/cortex_a/core.h"

#define NO_ADDRESS 0xFFFFFFFFu

static bool open_register(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    if (!core->architecture->find_sample_register(core, &core->sample_register, error))
        return false;
    cortex_a_begin_capture(core);
    return true;
}

const char *cortex_a_pc_register_flaw(Target *target)
{
    if (cortex_a(target)->sample_register.format != SAMPLE_V7_BRANCH_TARGET)
        return NULL;
    return "a Cortex-A9's PC sample register sees branch targets only, so its time goes to the "
           "start of each stretch of code";
}

static bool prepare(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    return cortex_a_poll(core, error) &&
           (!cortex_a_is_up(core) || cortex_a_hold_power(core, error));
}

/* On ARMv8 the read of the low word captures the high one, so the two belong together. */
static void add_reads(Target *target, Batch *batch, AccessKind kind, unsigned count)
{
    const SampleRegister *reg = &cortex_a(target)->sample_register;
    if (reg->format != SAMPLE_V8)
        batch_repeat(batch, kind, reg->address, count);
    for (unsigned i = 0; reg->format == SAMPLE_V8 && i < count; i++) {
        batch_repeat(batch, kind, reg->address, 1);
        batch_repeat(batch, kind, reg->high_address, 1);
    }
}

static PcReading decode(Target *target, const uint32_t *words, uint64_t *pc)
{
    uint32_t word = words[0];
    if (word == NO_ADDRESS)
        return PC_NONE;
    switch (cortex_a(target)->sample_register.format) {
    case SAMPLE_V8: {
        /* The top byte may hold the exception level; in a PC it only repeats bit 55. */
        uint64_t high = words[1] & 0x00FFFFFF;
        high |= high & 0x00800000 ? 0xFF000000 : 0;
        *pc = high << 32 | (word & ~1u);
        return PC_VALID;
    }
    case SAMPLE_V7_BRANCH_TARGET:
        *pc = word & ~3u;
        return PC_VALID;
    case SAMPLE_V7_OFFSET:
        word -= word & 1 ? 4 : 8; /* bit 0 means Thumb */
        break;
    case SAMPLE_V7_PLAIN:
        break;
    }
    /* With bits 1:0 at 10 the core is in Jazelle state, and the rest is not defined. */
    if ((word & 3) == 2)
        return PC_NONE;
    *pc = word & ~1u;
    return PC_VALID;
}

const PcRegisterOps cortex_a_pc_register = {
    .name = "DBGPCSR",
    .open = open_register,
    .prepare = prepare,
    .close = cortex_a_end_capture,
    .add_reads = add_reads,
    .decode = decode,
};
