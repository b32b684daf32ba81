/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hart's run state, and its timer. */
#include "sim/riscv/hart.h"

enum {
    CLINT_BASE = 0x02000000,
    CLINT_SIZE = 0x10000,
    MTIMECMP = 0x4000,
    MTIME = 0xBFF8,
    PAGE = 4096,
};

bool hart_is_available(const Hart *hart)
{
    return hart->state != HART_IN_RESET && !(hart->board->faults.unavailable_harts >> hart->id & 1);
}

void hart_halt(Hart *hart, HaltCause cause)
{
    hart->state = HART_HALTED;
    hart->halt_at = NEVER;
    hart->registers.dcsr = merge(hart->registers.dcsr, cause << 6, 7 << 6);
    engine_book_halt(hart->engine, hart->pc);
    ledger_stop(hart->core.ledger, hart_clock(hart) * hart->period);
}

void hart_resume(Hart *hart)
{
    hart->state = HART_RUNNING;
    hart->resumeack = true;
    ledger_resume(hart->core.ledger, hart->board->timeline.now);
}

void hart_set_haltreq(Hart *hart, bool level)
{
    if (!level)
        hart->halt_at = NEVER;
    else if (!hart->haltreq)
        hart->halt_at = hart_clock(hart) + hart->board->faults.halt_delay / hart->period;
    hart->haltreq = level;
}

static void follow_reset_lines(Hart *hart)
{
    bool held = hart->in_ndmreset || hart->in_system_reset;
    if (held && hart->state != HART_IN_RESET) {
        ledger_resume(hart->core.ledger, hart->board->timeline.now);
        hart->core.ledger->resets++;
        hart->state = HART_IN_RESET;
        hart->havereset = true;
    } else if (!held && hart->state == HART_IN_RESET) {
        engine_reset(hart->engine);
        if (hart->caches)
            caches_invalidate_all_code(hart->caches);
        hart->registers = (HartRegisters){.mtimecmp = NEVER};
        hart->pc = hart->reset_vector;
        hart->state = HART_RUNNING;
        if (hart->resethaltreq || hart->haltreq)
            hart_halt(hart, hart->resethaltreq ? CAUSE_RESETHALTREQ : CAUSE_HALTREQ);
    }
}

void hart_set_ndmreset(Hart *hart, bool level)
{
    hart->in_ndmreset = level;
    follow_reset_lines(hart);
}

static void hold_in_reset(Core *core, bool held)
{
    ((Hart *)core)->in_system_reset = held;
    follow_reset_lines((Hart *)core);
}

uint64_t hart_pending_interrupts(const Hart *hart)
{
    return (hart_clock(hart) >= hart->registers.mtimecmp) << TIMER_INTERRUPT |
           hart->registers.external_pending << EXTERNAL_INTERRUPT;
}

static void take_interrupt(Hart *hart, uint64_t wanted)
{
    unsigned number = wanted & BIT(EXTERNAL_INTERRUPT) ? EXTERNAL_INTERRUPT : TIMER_INTERRUPT;
    hart->registers.external_pending &= number != EXTERNAL_INTERRUPT;
    hart_take_trap(hart, UINT64_C(1) << (hart->xlen - 1) | number);
}

/* Gets on by one event, or up to `cycles` cycles. */
static void proceed(Hart *hart, uint64_t cycles)
{
    const HartRegisters *registers = &hart->registers;
    if (registers->dcsr & DCSR_STEP) {
        hart_execute(hart, 1);
        if (hart->state != HART_HALTED)
            hart_halt(hart, CAUSE_STEP);
        return;
    }

    uint64_t wanted = hart_pending_interrupts(hart) & registers->mie;
    if (wanted)
        hart->state = HART_RUNNING;
    if (wanted && registers->mstatus & MSTATUS_MIE)
        take_interrupt(hart, wanted);
    if (registers->mtimecmp > hart_clock(hart))
        cycles = MIN(cycles, registers->mtimecmp - hart_clock(hart));

    if (hart->state == HART_RUNNING) {
        hart_execute(hart, cycles);
    } else {
        engine_idle(hart->engine, cycles);
        hart->core.ledger->sleep_cycles += cycles;
    }
}

static void advance(Core *core, SimTime until)
{
    Hart *hart = (Hart *)core;
    uint64_t end = until / hart->period;
    for (;;) {
        uint64_t now = hart_clock(hart);
        if (hart->state == HART_HALTED || !hart_is_available(hart)) {
            hart->stopped_cycles += MAX(end, now) - now;
            return;
        }
        if (now >= hart->halt_at)
            hart_halt(hart, CAUSE_HALTREQ);
        else if (now < end)
            proceed(hart, MIN(end, hart->halt_at) - now);
        else
            return;
    }
}

static void request_halt(Core *core)
{
    Hart *hart = (Hart *)core;
    if (hart->state != HART_HALTED && hart_is_available(hart))
        hart_halt(hart, CAUSE_GROUP);
}

static void start_halted(Core *core)
{
    hart_halt((Hart *)core, CAUSE_HALTREQ);
}

static bool raise_interrupt(Core *core, unsigned number)
{
    ((Hart *)core)->registers.external_pending |= number == 0;
    return number == 0;
}

static void describe(Core *core, json_t *truth)
{
    static const char *const state_names[] = {
        [HART_RUNNING] = "running",
        [HART_SLEEPING] = "sleeping",
        [HART_HALTED] = "halted",
        [HART_IN_RESET] = "reset",
    };
    const Hart *hart = (Hart *)core;
    json_t *x = json_array();
    for (int i = 0; i < 32; i++)
        json_array_append_new(x, json_integer(hart_get(hart, UC_RISCV_REG_X0 + i)));

    json_object_update_new(
        truth, json_pack("{s{si sb} so ss sI si si}", "registers", "dcsr",
                         (int)(hart->registers.dcsr & ~(7 << 6)), "haltreq", hart->haltreq, "x", x,
                         "state", state_names[hart->state], "pc", (json_int_t)hart->pc,
                         "breakpoints", triggers_in_use(hart, ON_EXECUTE), "watchpoints",
                         triggers_in_use(hart, ON_LOAD | ON_STORE)));
}

static const CoreKind hart_kind = {
    .advance = advance,
    .hold_in_reset = hold_in_reset,
    .request_halt = request_halt,
    .start_halted = start_halted,
    .raise_interrupt = raise_interrupt,
    .describe = describe,
};

static uint32_t clint_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    const Hart *hart = self;
    unsigned shift = 8 * (offset % 8);
    if (offset / 8 == MTIME / 8)
        return hart_clock(hart) >> shift;
    return offset / 8 == MTIMECMP / 8 + hart->id ? hart->registers.mtimecmp >> shift : 0;
}

static void clint_write(void *self, uint32_t offset, uint32_t value,
                        const Access *access G_GNUC_UNUSED)
{
    Hart *hart = self;
    unsigned shift = 8 * (offset % 8);
    if (offset / 8 != MTIMECMP / 8 + hart->id)
        return;
    hart->registers.mtimecmp &= ~((uint64_t)UINT32_MAX << shift);
    hart->registers.mtimecmp |= (uint64_t)value << shift;
    if (hart->state != HART_HALTED)
        hart->allowance = 0; /* the next interrupt may be due sooner */
}

static void power_on(void *part)
{
    Hart *hart = part;
    hart->resethaltreq = hart->resumeack = hart->in_ndmreset = false;
    hart_set_haltreq(hart, false);
    hold_in_reset(&hart->core, true);
}

static void destroy(void *part)
{
    Hart *hart = part;
    g_clear_pointer(&hart->caches, caches_free);
    engine_free(hart->engine);
    ledger_free(hart->core.ledger);
    bus_free(hart->bus);
    g_free(hart);
}

Hart *hart_new(Board *board, unsigned xlen, uint64_t reset_vector)
{
    static const Device clint = {.read = clint_read, .write = clint_write};
    Hart *hart = g_new(Hart, 1);
    *hart = (Hart){
        .core = {.kind = &hart_kind, .ledger = ledger_new(board->functions)},
        .board = board,
        .bus = bus_new(board->bus),
        .id = board->cores->len,
        .xlen = xlen,
        .reset_vector = reset_vector,
        .period = SECOND / board->settings.core_hertz,
    };
    bus_add_device(hart->bus, CLINT_BASE, CLINT_SIZE, &clint, hart);
    bus_add_memory(hart->bus, REGION_ROM, PROGRAM_BUFFER_ADDRESS, PAGE);
    if (hart_features(hart)->icache) {
        hart->caches = caches_new(hart->bus, board->breaches);
        caches_enable(hart->caches, false, true);
    }
    hart->engine = hart_new_engine(hart);
    hart->engine->last_address = reset_vector;
    g_ptr_array_add(board->cores, &hart->core);
    return board_adopt(board, hart, power_on, destroy);
}
