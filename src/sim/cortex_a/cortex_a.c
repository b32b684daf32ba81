/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The core's life: power, reset and running. */
#include "sim/cortex_a/state.h"
#include "sim/debug/coresight.h"

/* Where Unicorn finds the debugger's instructions. */
#define SCRATCH_BASE UINT32_C(0x7FFFF000)

enum {
    TYPE_CTI = 0x14,
    TYPE_CORE_DEBUG = 0x15,
    TYPE_PMU = 0x16,
    VCR_RESET = 1 << 0,
    EDECR_RESET_CATCH = 1 << 1,
    ALL_CHANNELS = 0xF,
};

static uint64_t clock_count(const CortexA *cpu)
{
    return cpu->engine->cycles + cpu->stopped_cycles;
}

SimTime cortex_a_now(const CortexA *cpu)
{
    return (SimTime)clock_count(cpu) * cpu->period;
}

/* Power and reset. */

static void stop_dead(CortexA *cpu, CoreState state)
{
    ledger_resume(cpu->core.ledger, cortex_a_now(cpu));
    cpu->state = state;
    cpu->stepping = false;
    cpu->debug.completes_at = NEVER;
    cpu->debug.errors = 0;
}

static void enter_reset(CortexA *cpu)
{
    stop_dead(cpu, CORE_IN_RESET);
    cpu->always_on.was_reset = true;
    cpu->core.ledger->resets++;
}

static void leave_reset(CortexA *cpu)
{
    engine_reset(cpu->engine);
    cpu->set->reset(cpu);
    cpu->pc = cpu->wiring.reset_vector;
    cpu->state = CORE_RUNNING;
    if (cpu->always_on.execution_control & EDECR_RESET_CATCH
            ? debug_may_halt(cpu)
            : cpu->debug.vector_catch & VCR_RESET && debug_events_halt(cpu))
        debug_enter(cpu, ENTRY_VECTOR_CATCH);
    else if (cpu->always_on.cti.halt_asserted)
        debug_request_halt(cpu, ENTRY_REQUEST);
}

static void hold_in_reset(Core *core, bool held)
{
    CortexA *cpu = (CortexA *)core;
    cpu->reset_held = held;
    if (held && cpu->state != CORE_IN_RESET && cpu->state != CORE_OFF)
        enter_reset(cpu);
    else if (!held && cpu->state == CORE_IN_RESET)
        leave_reset(cpu);
}

void cortex_a_warm_reset(CortexA *cpu)
{
    if (cpu->state == CORE_OFF || cpu->reset_held)
        return;
    enter_reset(cpu);
    leave_reset(cpu);
}

static void power_up_core(CortexA *cpu)
{
    cpu->debug = (CoreDomain){
        .rx = POISON,
        .tx = POISON,
        .halts_at = NEVER,
        .completes_at = NEVER,
        .sample_high = POISON,
        .os_locked = cpu->model->version >= DEBUG_V7_1,
    };
    cpu->always_on.was_off = true;
    enter_reset(cpu);
}

static void follow_power(CortexA *cpu)
{
    bool off = cpu->number == 0 && cpu->board->faults.core_off;
    if (off && cpu->state != CORE_OFF) {
        stop_dead(cpu, CORE_OFF);
    } else if (!off && cpu->state == CORE_OFF) {
        power_up_core(cpu);
        hold_in_reset(&cpu->core, cpu->reset_held);
    }
}

static void power_on(void *part)
{
    CortexA *cpu = part;
    cpu->always_on = (DebugDomain){
        .debug = {cpu, TYPE_CORE_DEBUG, .locked = true},
        .pmu = {cpu, TYPE_PMU, .locked = true},
        .cti = {{cpu, TYPE_CTI, .locked = true}, .gate = ALL_CHANNELS},
    };
    power_up_core(cpu);
}

/* Running. */

bool cortex_a_stops_at(CortexA *cpu, uint64_t address)
{
    if (cpu->injected_at) {
        if (address != cpu->injected_at)
            uc_emu_stop(cpu->engine->unicorn);
        return true;
    }
    if (cpu->engine->cycles < cpu->limit) {
        cpu->broke = debug_events_halt(cpu) && breakpoint_matches(cpu, address);
        if (!cpu->broke)
            return false;
    }
    cpu->pc = address;
    cpu->paused = true;
    uc_emu_stop(cpu->engine->unicorn);
    return true;
}

void cortex_a_meet_breakpoint_instruction(CortexA *cpu)
{
    if (debug_events_halt(cpu))
        debug_enter(cpu, ENTRY_INSTRUCTION);
    else
        cpu->state = CORE_LOCKED_UP;
}

/* A watchpoint halts the core before the access, but Unicorn cannot be kept from making it. */
static void on_data_access(uc_engine *unicorn, uc_mem_type type, uint64_t address, int size,
                           int64_t value G_GNUC_UNUSED, void *context)
{
    CortexA *cpu = context;
    Undo *undo = &cpu->undo;
    if (cpu->injected_at || undo->hit || !debug_events_halt(cpu) ||
        !watchpoint_matches(cpu, address, size, type == UC_MEM_WRITE))
        return;
    uc_context_save(unicorn, undo->registers);
    undo->hit = true;
    undo->size = MIN((size_t)size, sizeof undo->bytes);
    undo->memory = bus_bytes(cpu->bus, address, undo->size);
    if (undo->memory)
        memcpy(undo->bytes, undo->memory, undo->size);
    cpu->debug.watch_address = address;
    cpu->limit = 0;
    thumb_pause(&cpu->thumb);
}

static void undo_access(CortexA *cpu)
{
    Undo *undo = &cpu->undo;
    uc_context_restore(cpu->engine->unicorn, undo->registers);
    if (undo->memory)
        memcpy(undo->memory, undo->bytes, undo->size);
    cpu->pc = cpu->engine->last_address;
}

static void execute(CortexA *cpu, uint64_t cycles)
{
    cycles = cpu->stepping ? 1 : cycles;
    cpu->limit = cpu->engine->cycles + cycles;
    cpu->paused = cpu->broke = cpu->undo.hit = false;
    uint64_t before = cpu->engine->cycles;
    cpu->set->run(cpu, cycles);
    cpu->debug.advanced |= cpu->engine->cycles > before;
    if (cpu->undo.hit) {
        undo_access(cpu);
        debug_enter(cpu, ENTRY_WATCHPOINT);
    } else if (cpu->broke) {
        debug_enter(cpu,
                    vector_catch_matches(cpu, cpu->pc) ? ENTRY_VECTOR_CATCH : ENTRY_BREAKPOINT);
    } else if (cpu->stepping) {
        debug_enter(cpu, ENTRY_STEP);
    }
}

static void idle(CortexA *cpu, uint64_t cycles)
{
    engine_idle(cpu->engine, cycles);
    cpu->core.ledger->sleep_cycles += cpu->state == CORE_SLEEPING ? cycles : 0;
}

static void advance(Core *core, SimTime until)
{
    CortexA *cpu = (CortexA *)core;
    uint64_t end = until / cpu->period;
    follow_power(cpu);
    if (until >= cpu->debug.completes_at)
        debug_finish_instruction(cpu);

    while (cpu->state != CORE_HALTED && cpu->state != CORE_IN_RESET && cpu->state != CORE_OFF) {
        uint64_t now = clock_count(cpu);
        uint64_t halt = (debug_may_halt(cpu) ? cpu->debug.halts_at : NEVER) / cpu->period;
        if (now >= halt)
            debug_enter(cpu, cpu->debug.requested);
        else if (now >= end)
            return;
        else if (cpu->state == CORE_RUNNING)
            execute(cpu, MIN(end, halt) - now);
        else
            idle(cpu, MIN(end, halt) - now);
    }
    cpu->stopped_cycles += MAX(end, clock_count(cpu)) - clock_count(cpu);
}

/* The board's view. */

static void request_halt(Core *core)
{
    debug_request_halt((CortexA *)core, ENTRY_EXTERNAL);
}

static void start_halted(Core *core)
{
    CortexA *cpu = (CortexA *)core;
    cpu->debug.os_locked = false;
    cpu->debug.control = DSCR_HALTING_ENABLED;
    debug_enter(cpu, ENTRY_REQUEST);
}

static bool raise_interrupt(Core *core G_GNUC_UNUSED, unsigned number G_GNUC_UNUSED)
{
    return false;
}

static json_t *describe_registers(const CortexA *cpu)
{
    const DebugDomain *domain = &cpu->always_on;
    const Cti *cti = &domain->cti;
    const CoreDomain *debug = &cpu->debug;
    return json_pack("{si si si si s[iiiib] s[bbb] s[II]}", "dscr", debug->control | debug->errors,
                     "prcr", domain->power_control, "vcr", debug->vector_catch, "edecr",
                     domain->execution_control, "cti", cti->control, cti->gate, cti->out_enable[0],
                     cti->out_enable[1], cti->halt_asserted, "software_locks", domain->debug.locked,
                     cti->component.locked, domain->pmu.locked, "channel",
                     debug->rx_full ? debug->rx : (json_int_t)-1,
                     debug->tx_full ? debug->tx : (json_int_t)-1);
}

static void describe(Core *core, json_t *truth)
{
    static const char *const state_names[] = {
        [CORE_RUNNING] = "running", [CORE_SLEEPING] = "sleeping", [CORE_LOCKED_UP] = "lockup",
        [CORE_HALTED] = "halted",   [CORE_IN_RESET] = "reset",    [CORE_OFF] = "off",
    };
    const CortexA *cpu = (CortexA *)core;
    json_object_update_new(
        truth, json_pack("{so ss sI si si sI}", "registers", describe_registers(cpu), "state",
                         state_names[cpu->state], "pc", (json_int_t)cpu->pc, "breakpoints",
                         comparators_in_use(cpu->debug.breakpoints, BREAKPOINTS), "watchpoints",
                         comparators_in_use(cpu->debug.watchpoints, WATCHPOINTS), "altered_stops",
                         (json_int_t)cpu->altered_stops));
}

static const CoreKind cortex_a_kind = {
    .advance = advance,
    .hold_in_reset = hold_in_reset,
    .request_halt = request_halt,
    .start_halted = start_halted,
    .raise_interrupt = raise_interrupt,
    .describe = describe,
};

static void destroy(void *part)
{
    CortexA *cpu = part;
    uc_context_free(cpu->undo.registers);
    engine_free(cpu->engine);
    ledger_free(cpu->core.ledger);
    bus_free(cpu->bus);
    g_free(cpu);
}

static void add_components(CortexA *cpu)
{
    const CortexAWiring *wiring = &cpu->wiring;
    DebugDomain *domain = &cpu->always_on;
    Bus *bus = wiring->debug_bus;
    if (cpu->set == &aarch32) {
        bus_add_device(bus, wiring->debug_base, COMPONENT_SIZE, &debug_v7_device, &domain->debug);
        return;
    }
    bus_add_device(bus, wiring->debug_base, COMPONENT_SIZE, &debug_v8_device, &domain->debug);
    bus_add_device(bus, wiring->cti_base, COMPONENT_SIZE, &cti_device, &domain->cti);
    bus_add_device(bus, wiring->pmu_base, COMPONENT_SIZE, &pmu_device, &domain->pmu);
}

void cortex_a_add(Board *board, const CortexAModel *model, const CortexAWiring *wiring)
{
    CortexA *cpu = g_new(CortexA, 1);
    *cpu = (CortexA){
        .core = {.kind = &cortex_a_kind, .ledger = ledger_new(board->functions)},
        .board = board,
        .model = model,
        .set = model->version == DEBUG_V8 ? &aarch64 : &aarch32,
        .wiring = *wiring,
        .number = board->cores->len,
        .bus = bus_new(board->bus),
        .period = SECOND / board->settings.core_hertz,
    };
    cpu->scratch = bus_add_memory(cpu->bus, REGION_ROM, SCRATCH_BASE, COMPONENT_SIZE);
    add_components(cpu);

    EngineModel engine = {cpu->set->unicorn,    UC_MODE_ARM,
                          model->unicorn_model, cpu->set->before_instruction,
                          on_data_access,       cpu};
    cpu->engine = engine_new(&engine, cpu->bus, cpu->core.ledger);
    uc_context_alloc(cpu->engine->unicorn, &cpu->undo.registers);

    g_ptr_array_add(board->cores, &cpu->core);
    board_adopt(board, cpu, power_on, destroy);
}
