/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The breakpoint unit (C1.11). Before ARMv8-M it has its first revision, which reaches only the
 * code region, below 0x20000000. Flash patching is absent. */
#include "sim/cortex_m/state.h"
#include "sim/debug/coresight.h"

enum {
    FP_CTRL = 0x00,
    FP_COMP0 = 0x08,
};

enum {
    CTRL_ENABLE = 1 << 0,
    CTRL_KEY = 1 << 1,
    CTRL_SECOND_REVISION = 1 << 28,
    ARCHITECTURE_V8_FPB = 0x1A03,
    COMP_ENABLE = 1 << 0,
    COMP_ADDRESS = 0x1FFFFFFC,
};

#define COMP_LOWER_HALFWORD BIT(30)
#define COMP_UPPER_HALFWORD BIT(31)
#define COMP_BITS (COMP_UPPER_HALFWORD | COMP_LOWER_HALFWORD | COMP_ADDRESS | COMP_ENABLE)

uint32_t fpb_ctrl(const CortexM *cpu)
{
    return (cpu->model->is_v8 ? CTRL_SECOND_REVISION : 0) | cpu->model->breakpoints << 4 |
           cpu->debug.fpb_enabled;
}

unsigned fpb_breakpoints_in_use(const CortexM *cpu)
{
    unsigned count = 0;
    for (unsigned i = 0; i < cpu->model->breakpoints; i++)
        count += cpu->debug.breakpoints[i] & COMP_ENABLE;
    return count;
}

bool fpb_matches(const CortexM *cpu, uint32_t address)
{
    uint32_t needed = COMP_ENABLE | (address & 2 ? COMP_UPPER_HALFWORD : COMP_LOWER_HALFWORD);
    for (unsigned i = 0; cpu->debug.fpb_enabled && i < cpu->model->breakpoints; i++) {
        uint32_t comparator = cpu->debug.breakpoints[i];
        if (cpu->model->is_v8
                ? comparator == (address | COMP_ENABLE)
                : (comparator & COMP_ADDRESS) == (address & ~3U) && (comparator & needed) == needed)
            return true;
    }
    return false;
}

static uint32_t *comparator_at(CortexM *cpu, uint32_t offset)
{
    unsigned index = (offset - FP_COMP0) / 4;
    return index < cpu->model->breakpoints ? &cpu->debug.breakpoints[index] : NULL;
}

static uint32_t fpb_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    CortexM *cpu = self;
    if (offset == FP_CTRL)
        return fpb_ctrl(cpu);
    const uint32_t *comparator = comparator_at(cpu, offset);
    return comparator ? *comparator
                      : cortex_m_unit_id(cpu, ARCHITECTURE_V8_FPB, cpu->model->fpb_part, offset);
}

static void fpb_write(void *self, uint32_t offset, uint32_t value,
                      const Access *access G_GNUC_UNUSED)
{
    CortexM *cpu = self;
    uint32_t *comparator = comparator_at(cpu, offset);
    if (comparator)
        *comparator = cpu->model->is_v8 ? value : value & COMP_BITS;
    else if (offset == FP_CTRL && value & CTRL_KEY)
        cpu->debug.fpb_enabled = value & CTRL_ENABLE;
    cortex_m_rearm(cpu);
}

const Device fpb_device = {.read = fpb_read, .write = fpb_write};
