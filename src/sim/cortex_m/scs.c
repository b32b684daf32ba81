/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system control space: NVIC and system control block (B3.2, B3.4). What is not modelled
 * reads as zero and ignores writes. */
#include "base/bytes.h"
#include "sim/cortex_m/state.h"
#include "sim/debug/coresight.h"

enum {
    SYSTICK_FIRST = 0x010,
    SYSTICK_LAST = 0x01C,
    ISER = 0x100,
    ICER = 0x180,
    ISPR = 0x200,
    ICPR = 0x280,
    IABR = 0x300,
    ITNS = 0x380,
    IPR_FIRST = 0x400,
    IPR_LAST = 0x41C,
    CPUID = 0xD00,
    ICSR = 0xD04,
    VTOR = 0xD08,
    AIRCR = 0xD0C,
    SCR = 0xD10,
    CCR = 0xD14,
    SHPR1 = 0xD18,
    SHPR3 = 0xD20,
    CFSR = 0xD28,
    HFSR = 0xD2C,
    DFSR = 0xD30,
    CPACR = 0xD88,
    SAU_CTRL = 0xDD0,
    HALTING_FIRST = 0xDF0,
    HALTING_LAST = 0xDFC,
    DSCSR = 0xE08,
    STIR = 0xF00,
    FPCCR = 0xF34,
    MVFR0 = 0xF40,
    MVFR1 = 0xF44,
    ICIALLU = 0xF50,
    ICIMVAU = 0xF58,
    DCCMVAU = 0xF64,
    DCCMVAC = 0xF68,
    DCCIMVAC = 0xF70,
    DAUTHSTATUS = 0xFB8,
};

enum {
    ARCHITECTURE_V8_DEBUG = 0x2A04,
    DSCSR_SBRSELEN = 1 << 0,
    DSCSR_SBRSEL = 1 << 1,
    DSCSR_SECURE = 1 << 16,
    DSCSR_CDSKEY = 1 << 17,
    ALL_DEBUG_ALLOWED = 0xFF,
    SECURE_DEBUG_DENIED = 0xAF,
};

enum {
    ICSR_RETTOBASE = 11,
    ICSR_VECTPENDING = 12,
    ICSR_ISRPENDING = 22,
    ICSR_PENDSTCLR = 25,
    ICSR_PENDSTSET = 26,
    ICSR_PENDSVCLR = 27,
    ICSR_PENDSVSET = 28,
    ICSR_NMIPENDSET = 31,
};

enum {
    AIRCR_KEY = 0x05FA,
    AIRCR_VECTRESET = 1 << 0,
    AIRCR_SYSRESETREQ = 1 << 2,
};

#define AIRCR_KEY_STATUS UINT32_C(0xFA050000)
#define CCR_STKALIGN BIT(9)
#define CCR_DC BIT(16)
#define CCR_IC BIT(17)
#define FPCCR_ASPEN BIT(31)

static bool within(uint32_t offset, uint32_t first, uint32_t last)
{
    return offset >= first && offset <= last;
}

/* The first of the four exceptions whose priorities are at an offset, or 0. */
static unsigned priorities_at(uint32_t offset)
{
    if (within(offset, IPR_FIRST, IPR_LAST))
        return FIRST_INTERRUPT + offset - IPR_FIRST;
    return within(offset, SHPR1, SHPR3) ? 4 + offset - SHPR1 : 0;
}

static uint32_t read_icsr(CortexM *cpu)
{
    systick_update(cpu);
    uint64_t pending = cpu->system.pending;
    bool one_active = __builtin_popcountll(cpu->system.active) <= 1;
    return exception_current(cpu) | (cpu->model->is_v7 && one_active) << ICSR_RETTOBASE |
           exception_most_urgent(cpu) << ICSR_VECTPENDING |
           (pending >> FIRST_INTERRUPT != 0) << ICSR_ISRPENDING |
           field(pending, EXCEPTION_SYSTICK, EXCEPTION_SYSTICK) << ICSR_PENDSTSET |
           field(pending, EXCEPTION_PENDSV, EXCEPTION_PENDSV) << ICSR_PENDSVSET |
           field(pending, EXCEPTION_NMI, EXCEPTION_NMI) << ICSR_NMIPENDSET;
}

static void write_icsr(System *system, uint32_t value)
{
    if (value & BIT(ICSR_PENDSTCLR))
        system->pending &= ~EXCEPTION_BIT(EXCEPTION_SYSTICK);
    if (value & BIT(ICSR_PENDSTSET))
        system->pending |= EXCEPTION_BIT(EXCEPTION_SYSTICK);
    if (value & BIT(ICSR_PENDSVCLR))
        system->pending &= ~EXCEPTION_BIT(EXCEPTION_PENDSV);
    if (value & BIT(ICSR_PENDSVSET))
        system->pending |= EXCEPTION_BIT(EXCEPTION_PENDSV);
    if (value & BIT(ICSR_NMIPENDSET))
        system->pending |= EXCEPTION_BIT(EXCEPTION_NMI);
}

static void write_aircr(CortexM *cpu, uint32_t value, const Access *access)
{
    Breaches *breaches = cpu->board->breaches;
    if (field(value, 31, 16) != AIRCR_KEY) {
        if (access->by_debugger)
            breach(breaches, "AIRCR was written without its key");
        return;
    }

    if (cpu->model->is_v7)
        cpu->system.prigroup = field(value, 10, 8);
    if (value & AIRCR_SYSRESETREQ)
        cortex_m_request_reset(cpu, !cpu->wiring.resets_alone);
    else if (value & AIRCR_VECTRESET && cpu->model->is_v7 && !cpu->model->is_v8)
        cortex_m_request_reset(cpu, false);
    else if (value & AIRCR_VECTRESET && access->by_debugger)
        breach(breaches, "AIRCR.VECTRESET was set, but only ARMv7-M has that bit");
}

/* Whether an access is to the Secure state's registers, as opposed to the Non-secure state's. */
static bool is_secure(const CortexM *cpu, const Access *access)
{
    if (!cpu->wiring.secure_code || (access->by_debugger && cpu->wiring.denies_secure_debug))
        return false;
    if (!access->by_debugger)
        return cortex_m_is_secure_code(cpu, cpu->engine->last_address);
    return cpu->debug.dscsr & DSCSR_SBRSELEN ? cpu->debug.dscsr & DSCSR_SBRSEL
                                             : cortex_m_is_secure_code(cpu, cpu->thumb.pc);
}

/* NULL for any register that the Non-secure state has as well. */
static uint32_t *secure_register(CortexM *cpu, uint32_t offset, const Access *access)
{
    if (!is_secure(cpu, access))
        return NULL;
    if (offset == VTOR)
        return &cpu->system.secure_vtor;
    return offset == ITNS ? &cpu->system.itns : offset == SAU_CTRL ? &cpu->system.sau_ctrl : NULL;
}

/* To the Non-secure state, Secure interrupts read as zero. */
static uint32_t visible_interrupts(const CortexM *cpu, const Access *access)
{
    return cpu->wiring.secure_code && !is_secure(cpu, access) ? cpu->system.itns : UINT32_MAX;
}

static void write_dscsr(CortexM *cpu, uint32_t value)
{
    if (!(value & DSCSR_CDSKEY) && cpu->state == CORE_HALTED &&
        !(value & DSCSR_SECURE) == cortex_m_is_secure_code(cpu, cpu->thumb.pc))
        breach(cpu->board->breaches, "a write to DSCSR changed the core's Security state");
    cpu->debug.dscsr = value & (DSCSR_SBRSELEN | DSCSR_SBRSEL);
}

static void write_cache_register(CortexM *cpu, uint32_t offset, uint32_t value)
{
    if (offset == CCR) {
        cpu->system.cache_enables = value & (CCR_DC | CCR_IC);
        caches_enable(cpu->caches, value & CCR_DC, value & CCR_IC);
        cortex_m_rearm(cpu);
    } else if (offset == ICIALLU) {
        caches_invalidate_all_code(cpu->caches);
    } else if (offset == ICIMVAU) {
        caches_invalidate_code(cpu->caches, value);
    } else if (offset == DCCMVAU || offset == DCCMVAC || offset == DCCIMVAC) {
        caches_clean_data(cpu->caches, value);
    }
}

static uint32_t read_v7_only(const CortexM *cpu, uint32_t offset)
{
    switch (offset) {
    case IABR:
        return cpu->system.active >> FIRST_INTERRUPT;
    case CFSR:
        return cpu->system.cfsr;
    case HFSR:
        return cpu->system.hfsr;
    case CPACR:
        return cpu->system.cpacr;
    case FPCCR:
        return FPCCR_ASPEN;
    case MVFR0: /* FPv4-SP */
        return 0x10110021;
    case MVFR1:
        return 0x11000011;
    case DSCSR:
        return cpu->debug.dscsr | (cortex_m_is_secure_code(cpu, cpu->thumb.pc) ? DSCSR_SECURE : 0);
    case DAUTHSTATUS:
        if (cpu->wiring.denies_secure_debug)
            return SECURE_DEBUG_DENIED;
        return cpu->model->is_v8 ? ALL_DEBUG_ALLOWED : 0;
    default:
        return 0;
    }
}

static uint32_t scs_read(void *self, uint32_t offset, const Access *access)
{
    CortexM *cpu = self;
    const System *system = &cpu->system;
    if (within(offset, HALTING_FIRST, HALTING_LAST))
        return halting_read(cpu, offset);
    if (within(offset, SYSTICK_FIRST, SYSTICK_LAST))
        return systick_read(cpu, offset, access);
    if (offset >= COMPONENT_DEVARCH)
        return cortex_m_unit_id(cpu, ARCHITECTURE_V8_DEBUG, cpu->model->scs_part, offset);
    if (priorities_at(offset))
        return load_le(&system->priorities[priorities_at(offset)], 4);
    if (secure_register(cpu, offset, access))
        return *secure_register(cpu, offset, access);

    switch (offset) {
    case ISER:
    case ICER:
        return system->enabled >> FIRST_INTERRUPT & visible_interrupts(cpu, access);
    case ISPR:
    case ICPR:
        return system->pending >> FIRST_INTERRUPT;
    case CPUID:
        return cpu->model->cpuid;
    case ICSR:
        return read_icsr(cpu);
    case VTOR:
        return system->vtor;
    case AIRCR:
        return AIRCR_KEY_STATUS | system->prigroup << 8;
    case SCR:
        return system->scr;
    case CCR:
        return CCR_STKALIGN | system->cache_enables;
    case DFSR:
        return cpu->debug.dfsr;
    default:
        return cpu->model->is_v7 ? read_v7_only(cpu, offset) : 0;
    }
}

static void write_register(CortexM *cpu, uint32_t offset, uint32_t value, const Access *access)
{
    System *system = &cpu->system;
    uint64_t interrupts = (uint64_t)value << FIRST_INTERRUPT;
    switch (offset) {
    case ISER:
        system->enabled |= interrupts;
        break;
    case ICER:
        system->enabled &= ~interrupts;
        break;
    case ISPR:
        system->pending |= interrupts;
        break;
    case ICPR:
        system->pending &= ~interrupts;
        break;
    case STIR:
        if (cpu->model->is_v7)
            cpu->core.kind->raise_interrupt(&cpu->core, value);
        break;
    case ICSR:
        write_icsr(system, value);
        break;
    case VTOR:
        system->vtor = value & ~0x7FU;
        break;
    case AIRCR:
        write_aircr(cpu, value, access);
        break;
    case SCR:
        system->scr = value & 0x16;
        break;
    case CFSR:
        system->cfsr &= ~value;
        break;
    case HFSR:
        system->hfsr &= ~value;
        break;
    case DFSR:
        cpu->debug.dfsr &= ~value;
        break;
    case CPACR:
        system->cpacr = value & 0xF << 20;
        break;
    case DSCSR:
        if (cpu->model->is_v8)
            write_dscsr(cpu, value);
        break;
    default:
        if (cpu->caches)
            write_cache_register(cpu, offset, value);
        break;
    }
}

static void scs_write(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    CortexM *cpu = self;
    if (within(offset, HALTING_FIRST, HALTING_LAST)) {
        halting_write(cpu, offset, value, access);
    } else if (within(offset, SYSTICK_FIRST, SYSTICK_LAST)) {
        systick_write(cpu, offset, value);
    } else if (priorities_at(offset)) {
        uint8_t *priorities = &cpu->system.priorities[priorities_at(offset)];
        uint32_t implemented = (uint8_t)(0xFF00 >> cpu->model->priority_bits) * 0x01010101U;
        store_le(priorities, 4,
                 merge(load_le(priorities, 4), value, access_lanes(access) & implemented));
    } else if (secure_register(cpu, offset, access)) {
        *secure_register(cpu, offset, access) = value;
    } else {
        write_register(cpu, offset, value, access);
    }
    /* Any of these can make an exception due. */
    thumb_pause(&cpu->thumb);
}

const Device scs_device = {.read = scs_read, .write = scs_write};
