/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workarounds for the errata of the Cortex-M7 that affect run control. */
#include "target/cortex_m/core.h"

#define SPECIAL_PRIMASK (1u << 0)
#define SPECIAL_FAULTMASK (1u << 16)

/* MRS and MSR name these by number. */
#define SYSM_PRIMASK 16

bool cortex_m_is_false_breakpoint(CortexM *core, bool *is_false, GError **error)
{
    uint32_t icsr;
    uint8_t code[2];
    *is_false = false;
    if (!core->has_erratum_3092511 || target_find_breakpoint(&core->target, false, core->halt_pc))
        return true;
    if (!mem_ap_read_word(core->ap, ICSR, &icsr, error) ||
        !mem_ap_read(core->ap, core->halt_pc, sizeof code, code, sizeof code, error))
        return false;
    *is_false = (icsr & ICSR_VECTACTIVE) && code[1] != THUMB_BKPT >> 8;
    return true;
}

/* The mask that the instruction at `pc` neither reads nor writes, or 0 if none will do. */
static uint32_t pick_mask(CortexM *core, uint32_t pc)
{
    uint8_t code[4] = {0};
    /* Memory may end after the first half, and if there is none the step faults anyway. */
    if (!mem_ap_read(core->ap, pc, 2, code, 2, NULL))
        return 0;
    unsigned first = load_le(code, 2);
    if ((first & 0xFF00) == 0xDF00) /* SVC, which any mask turns into a HardFault */
        return 0;
    if ((first & 0xFFEC) == 0xB660) /* CPS, with a bit for FAULTMASK and one for PRIMASK */
        return !(first & 2) ? SPECIAL_PRIMASK : !(first & 1) ? SPECIAL_FAULTMASK : 0;
    if (first != 0xF3EF && (first & 0xFFF0) != 0xF380) /* MRS, MSR */
        return SPECIAL_PRIMASK;
    if (!mem_ap_read(core->ap, pc + 2, 2, code + 2, 2, NULL))
        return 0;
    bool moves_primask = (load_le(code + 2, 2) & 0xD0FF) == (0x8000 | SYSM_PRIMASK);
    return moves_primask ? SPECIAL_FAULTMASK : SPECIAL_PRIMASK;
}

bool cortex_m_mask_for_step(CortexM *core, GError **error)
{
    uint32_t pc, special;
    if (!core->has_erratum_702596)
        return true;
    if (!cortex_m_unmask_after_step(core, error) ||
        !cortex_m_read_selected(core, SELECT_PC, &pc, error) ||
        !cortex_m_read_selected(core, SELECT_SPECIAL, &special, error))
        return false;
    core->step_mask = pick_mask(core, pc) & ~special;
    return !core->step_mask ||
           cortex_m_write_selected(core, SELECT_SPECIAL, special | core->step_mask, error);
}

bool cortex_m_unmask_after_step(CortexM *core, GError **error)
{
    uint32_t special;
    if (core->step_mask &&
        !(cortex_m_read_selected(core, SELECT_SPECIAL, &special, error) &&
          cortex_m_write_selected(core, SELECT_SPECIAL, special & ~core->step_mask, error)))
        return false;
    core->step_mask = 0;
    return true;
}
