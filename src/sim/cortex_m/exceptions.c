/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The exception model (B1.5), which Unicorn leaves to its user. Entry and return take no cycles,
 * floating-point state is stacked at once, and every fault escalates to HardFault. */
#include "base/bytes.h"
#include "sim/cortex_m/state.h"

enum {
    THREAD_PRIORITY = 256,
    SCR_SLEEPONEXIT = 1 << 1,
    STACKED_XPSR_PADDED = 1 << 9,
};

#define EXC_RETURN UINT32_C(0xFFFFFFE1)
enum {
    RETURN_TO_PSP = 1 << 2,
    RETURN_TO_THREAD = 1 << 3,
    RETURN_BASIC_FRAME = 1 << 4,
};

/* Frames, in words. */
enum {
    FRAME_XPSR = 7,
    BASIC_FRAME = 8,
    FRAME_FPSCR = BASIC_FRAME + 16,
    EXTENDED_FRAME = FRAME_FPSCR + 2,
};

static unsigned frame_register(unsigned word)
{
    static const unsigned basic[BASIC_FRAME] = {
        0, 1, 2, 3, REGISTER_R12, REGISTER_LR, REGISTER_PC, REGISTER_XPSR,
    };
    if (word < BASIC_FRAME)
        return basic[word];
    return word < FRAME_FPSCR ? REGISTER_S0 + (word - BASIC_FRAME) : REGISTER_FPSCR;
}

unsigned exception_current(CortexM *cpu)
{
    return register_read(cpu, REGISTER_XPSR) & XPSR_EXCEPTION;
}

static int priority(const CortexM *cpu, unsigned number)
{
    return number <= EXCEPTION_HARD_FAULT ? (int)number - 4 : cpu->system.priorities[number];
}

/* Without the subpriority, which plays no part in preemption. */
static int group(const CortexM *cpu, int value)
{
    return value < 0 ? value : value & ~((2 << cpu->system.prigroup) - 1);
}

static unsigned most_urgent_of(const CortexM *cpu, uint64_t set)
{
    unsigned best = 0;
    for (; set; set &= set - 1) {
        unsigned number = __builtin_ctzll(set);
        if (!best || priority(cpu, number) < priority(cpu, best))
            best = number;
    }
    return best;
}

unsigned exception_most_urgent(const CortexM *cpu)
{
    return most_urgent_of(cpu, cpu->system.pending & cpu->system.enabled);
}

static bool preempts(CortexM *cpu, unsigned number, bool heed_primask)
{
    uint32_t special = register_read(cpu, REGISTER_SPECIAL);
    unsigned active = most_urgent_of(cpu, cpu->system.active);
    int level = active ? group(cpu, priority(cpu, active)) : THREAD_PRIORITY;

    int basepri = field(special, 15, 8);
    if (basepri)
        level = MIN(level, group(cpu, basepri));
    if (heed_primask && field(special, 0, 0))
        level = MIN(level, 0);
    if (field(special, 16, 16))
        level = -1;
    return group(cpu, priority(cpu, number)) < level;
}

static uint32_t read_control(CortexM *cpu)
{
    return register_read(cpu, REGISTER_SPECIAL) >> 24;
}

static void write_control(CortexM *cpu, uint32_t control)
{
    uint32_t special = register_read(cpu, REGISTER_SPECIAL);
    register_write(cpu, REGISTER_SPECIAL, merge(special, control << 24, 0xFF000000));
}

static void lock_up(CortexM *cpu)
{
    g_printerr("ocdprof-sim: the core locked up at 0x%08x: it could not enter a fault handler "
               "through the vector table at 0x%08x\n",
               cpu->thumb.pc, cpu->system.vtor);
    cpu->state = CORE_LOCKED_UP;
    cpu->thumb.pc = 0xFFFFFFFE;
}

static bool push_frame(CortexM *cpu, bool extended)
{
    unsigned words = extended ? EXTENDED_FRAME : BASIC_FRAME;
    uint32_t sp = register_read(cpu, REGISTER_SP);
    uint32_t frame = (sp - 4 * words) & ~7U;

    for (unsigned word = 0; word < MIN(words, FRAME_FPSCR + 1); word++) {
        uint32_t value = register_read(cpu, frame_register(word));
        if (word == FRAME_XPSR)
            value = merge(value, sp & 4 ? STACKED_XPSR_PADDED : 0, STACKED_XPSR_PADDED);
        if (!bus_access(cpu->bus, &(Access){frame + 4 * word, 4, .write = true, .value = value}))
            return false;
    }
    engine_arrive(cpu->engine, cpu->thumb.pc);
    shadow_stack_interrupt(&cpu->engine->calls, cpu->thumb.pc, frame);
    register_write(cpu, REGISTER_SP, frame);
    return true;
}

/* The system's exceptions all go to the Non-secure state, where there is one. */
static uint32_t vector_table(const CortexM *cpu, unsigned number)
{
    const System *system = &cpu->system;
    bool secure = cpu->wiring.secure_code && number >= FIRST_INTERRUPT &&
                  !(system->itns & BIT(number - FIRST_INTERRUPT));
    return secure ? system->secure_vtor : system->vtor;
}

static void enter(CortexM *cpu, unsigned number)
{
    uint32_t control = read_control(cpu);
    const uint8_t *vector = bus_bytes(cpu->bus, vector_table(cpu, number) + 4 * number, 4);
    if (!vector || !push_frame(cpu, control & CONTROL_FPCA)) {
        lock_up(cpu);
        return;
    }

    uint32_t link = EXC_RETURN | (control & CONTROL_FPCA ? 0 : RETURN_BASIC_FRAME);
    if (exception_current(cpu) == 0)
        link |= RETURN_TO_THREAD | (control & CONTROL_SPSEL ? RETURN_TO_PSP : 0);
    register_write(cpu, REGISTER_LR, link);

    uint32_t flags = register_read(cpu, REGISTER_XPSR) & 0xF80F0000;
    register_write(cpu, REGISTER_XPSR, flags | XPSR_THUMB | number);
    write_control(cpu, control & CONTROL_NPRIV);
    register_write(cpu, REGISTER_PC, load_le(vector, 4));

    cpu->system.pending &= ~EXCEPTION_BIT(number);
    cpu->system.active |= EXCEPTION_BIT(number);
    trace_exception(cpu, EXCEPTION_ENTERED, number);
}

bool exception_take_pending(CortexM *cpu)
{
    unsigned number = exception_most_urgent(cpu);
    bool masked = cpu->debug.dhcsr & DHCSR_C_MASKINTS && number >= EXCEPTION_PENDSV &&
                  !(cpu->debug.unmaskable & EXCEPTION_BIT(number));
    if (!number || masked || cpu->state == CORE_LOCKED_UP)
        return false;

    if (cpu->state == CORE_SLEEPING && preempts(cpu, number, cpu->system.wakes_on_event))
        cpu->state = CORE_RUNNING;
    if (!preempts(cpu, number, true))
        return false;
    enter(cpu, number);
    return true;
}

void exception_fault(CortexM *cpu, uint32_t cfsr, uint32_t hfsr)
{
    if (!preempts(cpu, EXCEPTION_HARD_FAULT, true)) {
        lock_up(cpu);
        return;
    }
    cpu->system.cfsr |= cfsr;
    cpu->system.hfsr |= hfsr;
    enter(cpu, EXCEPTION_HARD_FAULT);
    if (halting_enabled(cpu) && cpu->debug.demcr & DEMCR_VC_HARDERR)
        halting_enter(cpu, DFSR_VCATCH);
}

void exception_call_supervisor(CortexM *cpu)
{
    if (preempts(cpu, EXCEPTION_SVC, true))
        enter(cpu, EXCEPTION_SVC);
    else
        exception_fault(cpu, 0, HFSR_FORCED);
}

bool exception_return(CortexM *cpu)
{
    uint32_t link = cpu->thumb.pc | 1;
    unsigned number = exception_current(cpu);
    if (number == 0 || number >= EXCEPTION_COUNT || (link & EXC_RETURN) != EXC_RETURN)
        return false;

    bool extended = !(link & RETURN_BASIC_FRAME) && cpu->model->is_v7;
    unsigned words = extended ? EXTENDED_FRAME : BASIC_FRAME;
    unsigned stack = link & RETURN_TO_PSP ? REGISTER_PSP : REGISTER_MSP;
    uint32_t sp = register_read(cpu, stack);
    const uint8_t *frame = bus_bytes(cpu->bus, sp, 4 * words);
    if (!frame)
        return false;

    bool padded = load_le(frame + 4 * FRAME_XPSR, 4) & STACKED_XPSR_PADDED;
    register_write(cpu, stack, sp + 4 * words + (padded ? 4 : 0));
    for (unsigned word = 0; word < MIN(words, FRAME_FPSCR + 1); word++)
        register_write(cpu, frame_register(word), load_le(frame + 4 * word, 4));
    write_control(cpu, (read_control(cpu) & CONTROL_NPRIV) |
                           (link & RETURN_TO_PSP ? CONTROL_SPSEL : 0) |
                           (extended ? CONTROL_FPCA : 0));

    shadow_stack_resume(&cpu->engine->calls, cpu->thumb.pc, sp);
    trace_exception(cpu, EXCEPTION_LEFT, number);
    trace_exception(cpu, EXCEPTION_RETURNED_TO, exception_current(cpu));
    cpu->system.active &= ~EXCEPTION_BIT(number);
    cpu->system.event = true;
    if (link & RETURN_TO_THREAD && cpu->system.scr & SCR_SLEEPONEXIT) {
        cpu->state = CORE_SLEEPING;
        cpu->system.wakes_on_event = false;
    }
    return true;
}
