/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/bytes.h"
#include "sim/cortex_m/state.h"
#include "sim/debug/coresight.h"

#define ITM_BASE UINT32_C(0xE0000000)
#define DWT_BASE UINT32_C(0xE0001000)
#define FPB_BASE UINT32_C(0xE0002000)
#define SCS_BASE UINT32_C(0xE000E000)
#define TPIU_BASE UINT32_C(0xE0040000)

const CortexMModel cortex_m0_plus = {
    .unicorn_model = UC_CPU_ARM_CORTEX_M0,
    .cpuid = 0x410CC601,
    .priority_bits = 2,
    .breakpoints = 4,
    .watchpoints = 2,
    .scs_part = 0x008,
    .dwt_part = 0x00A,
    .fpb_part = 0x00B,
    .rom_table_part = 0x4C0,
};

const CortexMModel cortex_m4f = {
    .unicorn_model = UC_CPU_ARM_CORTEX_M4,
    .cpuid = 0x410FC241,
    .is_v7 = true,
    .priority_bits = 4,
    .breakpoints = 6,
    .watchpoints = MAX_WATCHPOINTS,
    .scs_part = 0x00C,
    .dwt_part = 0x002,
    .fpb_part = 0x003,
    .rom_table_part = 0x4C4,
};

const CortexMModel cortex_m7 = {
    .unicorn_model = UC_CPU_ARM_CORTEX_M7,
    .cpuid = 0x410FC271,
    .is_v7 = true,
    .is_m7 = true,
    .priority_bits = 4,
    .breakpoints = MAX_BREAKPOINTS,
    .watchpoints = MAX_WATCHPOINTS,
    .scs_part = 0x00C,
    .dwt_part = 0x002,
    .fpb_part = 0x00E,
    .rom_table_part = 0x4C7,
};

const CortexMModel cortex_m33 = {
    .unicorn_model = UC_CPU_ARM_CORTEX_M33,
    .cpuid = 0x411FD210,
    .is_v7 = true,
    .is_v8 = true,
    .priority_bits = 4,
    .breakpoints = MAX_BREAKPOINTS,
    .watchpoints = MAX_WATCHPOINTS,
    .scs_part = 0xD21,
    .dwt_part = 0xD21,
    .fpb_part = 0xD21,
    .rom_table_part = 0x4C9,
};

static const CoreKind cortex_m_kind;

uint32_t cortex_m_unit_id(const CortexM *cpu, unsigned architecture, unsigned part, uint32_t offset)
{
    return cpu->model->is_v8 ? coresight_id(architecture, part, offset)
                             : component_id(CLASS_GENERIC, part, offset);
}

static void enter_reset(CortexM *cpu)
{
    halting_note_reset(cpu);
    cpu->state = CORE_IN_RESET;
    cpu->reset_requested = false;
    cpu->core.ledger->resets++;
    cpu->system = (System){
        .enabled = EXCEPTION_BIT(FIRST_INTERRUPT) - 1,
        .vtor = cpu->wiring.vector_table,
        .secure_vtor = cpu->wiring.vector_table,
    };
    if (cpu->caches)
        caches_enable(cpu->caches, false, false);
}

static void leave_reset(CortexM *cpu)
{
    const uint8_t *vectors = bus_bytes(cpu->bus, cpu->system.vtor, 8);
    engine_reset(cpu->engine);
    register_write(cpu, REGISTER_XPSR, XPSR_THUMB);
    register_write(cpu, REGISTER_LR, UINT32_MAX);
    register_write(cpu, REGISTER_SP, load_le(vectors, 4));
    register_write(cpu, REGISTER_PC, load_le(vectors + 4, 4));

    cpu->state = CORE_RUNNING;
    if (halting_enabled(cpu) && cpu->debug.demcr & DEMCR_VC_CORERESET &&
        !cpu->wiring.drops_reset_catch)
        halting_enter(cpu, DFSR_VCATCH);
    else if (cpu->debug.dhcsr & DHCSR_C_HALT)
        halting_enter(cpu, DFSR_HALTED);
}

static void hold_in_reset(Core *core, bool held)
{
    CortexM *cpu = (CortexM *)core;
    if (held && cpu->state != CORE_IN_RESET)
        enter_reset(cpu);
    else if (!held && cpu->state == CORE_IN_RESET)
        leave_reset(cpu);
}

void cortex_m_request_reset(CortexM *cpu, bool whole_system)
{
    if (whole_system)
        cpu->board->reset_requested = true;
    else
        cpu->reset_requested = cpu->state != CORE_IN_RESET;
}

static bool breaks_at(void *context, uint32_t address)
{
    CortexM *cpu = context;
    if (cpu->system.cache_enables)
        caches_fetch(cpu->caches, address);
    if (halting_enabled(cpu) && fpb_matches(cpu, address) && !cortex_m_hides(cpu, address))
        return true;
    dwt_observe(cpu, WATCH_FETCH, address, 2);
    return false;
}

void cortex_m_rearm(CortexM *cpu)
{
    bool armed =
        fpb_breakpoints_in_use(cpu) || dwt_watchpoints_in_use(cpu) || cpu->system.cache_enables;
    cpu->thumb.breaks_at = armed ? breaks_at : NULL;
}

static void on_data_access(uc_engine *unicorn G_GNUC_UNUSED, uc_mem_type type, uint64_t address,
                           int size, int64_t value G_GNUC_UNUSED, void *context)
{
    const Thumb *thumb = context;
    if (thumb->breaks_at)
        dwt_observe(thumb->context, type == UC_MEM_WRITE ? WATCH_WRITE : WATCH_READ, address, size);
}

static void fall_asleep(CortexM *cpu, bool by_wfe)
{
    if (by_wfe && cpu->system.event) {
        cpu->system.event = false;
        return;
    }
    cpu->state = CORE_SLEEPING;
    cpu->system.wakes_on_event = by_wfe;
}

static void send_event(const Board *board)
{
    for (unsigned i = 0; i < board->cores->len; i++) {
        CortexM *cpu = board->cores->pdata[i];
        if (cpu->core.kind != &cortex_m_kind)
            continue;
        if (cpu->state == CORE_SLEEPING && cpu->system.wakes_on_event)
            cpu->state = CORE_RUNNING;
        else
            cpu->system.event = true;
    }
}

/* Erratum 3092511: an interrupt that coincides with a breakpoint is entered before the halt. */
static void halt_at_breakpoint(CortexM *cpu)
{
    enum {
        COINCIDING_CYCLES = 8
    };
    systick_update(cpu);
    uint64_t wait = systick_cycles_to_interrupt(cpu);
    if (cpu->model->is_m7 && wait <= COINCIDING_CYCLES) {
        engine_idle(cpu->engine, wait);
        systick_update(cpu);
        exception_take_pending(cpu);
    }
    halting_enter(cpu, DFSR_BKPT);
}

static void execute(CortexM *cpu, uint64_t cycles)
{
    ThumbStop stop = thumb_run(&cpu->thumb, cycles);
    switch (stop) {
    case THUMB_PAUSED:
        break;
    case THUMB_BREAKPOINT:
    case THUMB_BKPT:
        if (halting_enabled(cpu))
            halt_at_breakpoint(cpu);
        else
            exception_fault(cpu, 0, HFSR_DEBUGEVT);
        break;
    case THUMB_SVC:
        exception_call_supervisor(cpu);
        break;
    case THUMB_WFI:
    case THUMB_WFE:
        fall_asleep(cpu, stop == THUMB_WFE);
        break;
    case THUMB_SEV:
        send_event(cpu->board);
        break;
    case THUMB_DATA_ABORT:
        exception_fault(cpu, CFSR_PRECISERR, HFSR_FORCED);
        break;
    case THUMB_FETCH_ABORT:
        if (!exception_return(cpu))
            exception_fault(cpu, CFSR_IBUSERR, HFSR_FORCED);
        break;
    case THUMB_UNDEFINED:
        exception_fault(cpu, CFSR_UNDEFINSTR, HFSR_FORCED);
        break;
    }
}

static void idle(CortexM *cpu, uint64_t cycles)
{
    engine_idle(cpu->engine, cycles);
    cpu->idle_cycles += cycles;
    if (cpu->state == CORE_SLEEPING) {
        cpu->core.ledger->sleep_cycles += cycles;
        cpu->gated_cycles += cpu->clocked_in_sleep ? 0 : cycles;
    }
}

/* Gets on by one event, or up to `cycles` cycles. */
static void proceed(CortexM *cpu, uint64_t cycles)
{
    bool stepping = cpu->debug.dhcsr & DHCSR_C_STEP;
    cycles = MIN(cycles, systick_cycles_to_interrupt(cpu));
    cycles = MIN(cycles, trace_cycles_to_sample(cpu));

    if (!exception_take_pending(cpu)) {
        if (cpu->state == CORE_RUNNING)
            execute(cpu, stepping ? 1 : cycles);
        else
            idle(cpu, cycles);
    }
    if (stepping)
        halting_request(cpu, DFSR_HALTED, 0);
}

static void advance(Core *core, SimTime until)
{
    CortexM *cpu = (CortexM *)core;
    uint64_t end = until / cpu->period;

    for (;;) {
        if (cpu->reset_requested) {
            enter_reset(cpu);
            leave_reset(cpu);
        }
        uint64_t now = cortex_m_clock(cpu);
        systick_update(cpu);
        dwt_update_cyccnt(cpu);

        if (cpu->state == CORE_HALTED || cpu->state == CORE_IN_RESET ||
            cpu->board->reset_requested) {
            cpu->stopped_cycles += MAX(end, now) - now;
            return;
        }
        bool halt_is_due = now >= cpu->debug.halt_at;
        if (halt_is_due && !cortex_m_hides(cpu, cpu->thumb.pc))
            halting_enter(cpu, 0);
        else if (now < end)
            proceed(cpu, halt_is_due ? 1 : MIN(end, cpu->debug.halt_at) - now);
        else
            return;
    }
}

static void request_halt(Core *core)
{
    halting_request((CortexM *)core, DFSR_EXTERNAL, 0);
}

static void start_halted(Core *core)
{
    CortexM *cpu = (CortexM *)core;
    cpu->debug.dhcsr = DHCSR_C_DEBUGEN;
    halting_enter(cpu, DFSR_HALTED);
}

static bool raise_interrupt(Core *core, unsigned number)
{
    if (number >= EXCEPTION_COUNT - FIRST_INTERRUPT)
        return false;
    ((CortexM *)core)->system.pending |= EXCEPTION_BIT(FIRST_INTERRUPT + number);
    return true;
}

static void describe(Core *core, json_t *truth)
{
    static const char *const state_names[] = {
        [CORE_RUNNING] = "running", [CORE_SLEEPING] = "sleeping", [CORE_HALTED] = "halted",
        [CORE_IN_RESET] = "reset",  [CORE_LOCKED_UP] = "lockup",
    };
    const CortexM *cpu = (CortexM *)core;

    json_t *registers = json_object();
    json_object_set_new(registers, "dhcsr", json_integer(halting_dhcsr(cpu)));
    json_object_set_new(registers, "demcr", json_integer(cpu->debug.demcr));
    json_object_set_new(registers, "dfsr", json_integer(cpu->debug.dfsr));
    json_object_set_new(registers, "dcrdr", json_integer(cpu->debug.dcrdr));
    json_object_set_new(registers, "dscsr", json_integer(cpu->debug.dscsr));
    json_object_set_new(registers, "dwt_ctrl", json_integer(dwt_ctrl(cpu)));
    json_object_set_new(registers, "fp_ctrl", json_integer(fpb_ctrl(cpu)));
    trace_describe(cpu, registers);

    json_object_set_new(truth, "registers", registers);
    json_object_set_new(truth, "state", json_string(state_names[cpu->state]));
    json_object_set_new(truth, "pc", json_integer(cpu->thumb.pc));
    json_object_set_new(truth, "breakpoints", json_integer(fpb_breakpoints_in_use(cpu)));
    json_object_set_new(truth, "watchpoints", json_integer(dwt_watchpoints_in_use(cpu)));
}

static bool sleeps(const Core *core)
{
    return ((const CortexM *)core)->state == CORE_SLEEPING;
}

static const CoreKind cortex_m_kind = {
    advance, hold_in_reset, request_halt, start_halted, raise_interrupt, describe, sleeps,
};

static void power_on(void *part)
{
    CortexM *cpu = part;
    hold_in_reset(&cpu->core, true);
    cpu->debug = (DebugUnits){
        .dcrdr = POISON,
        .was_reset = true,
        .halt_at = NEVER,
        .register_ready = true,
    };
    trace_power_on(cpu);
    cortex_m_rearm(cpu);
}

static void destroy(void *part)
{
    CortexM *cpu = part;
    g_clear_pointer(&cpu->caches, caches_free);
    engine_free(cpu->engine);
    ledger_free(cpu->core.ledger);
    bus_free(cpu->bus);
    g_free(cpu);
}

static uint32_t read_zero(void *self G_GNUC_UNUSED, uint32_t offset G_GNUC_UNUSED,
                          const Access *access G_GNUC_UNUSED)
{
    return 0;
}

static void add_private_peripherals(CortexM *cpu)
{
    static const uint32_t components[] = {SCS_BASE, DWT_BASE, FPB_BASE};
    static const Device absent = {.read = read_zero};

    bus_add_device(cpu->bus, DWT_BASE, COMPONENT_SIZE, &dwt_device, cpu);
    bus_add_device(cpu->bus, SCS_BASE, COMPONENT_SIZE, &scs_device, cpu);
    bus_add_device(cpu->bus, FPB_BASE, COMPONENT_SIZE, &fpb_device, cpu);
    rom_table_add(cpu->bus, CORTEX_M_ROM_TABLE, cpu->model->rom_table_part, components,
                  G_N_ELEMENTS(components));

    /* Debuggers unlock and probe the trace units without asking whether they are there. */
    bool traces = cpu->model->is_v7;
    bus_add_device(cpu->bus, ITM_BASE, COMPONENT_SIZE, traces ? &itm_device : &absent, cpu);
    bus_add_device(cpu->bus, TPIU_BASE, COMPONENT_SIZE, traces ? &tpiu_device : &absent, cpu);
}

CortexM *cortex_m_new(Board *board, const CortexMModel *model, CortexMWiring wiring)
{
    CortexM *cpu = g_new(CortexM, 1);
    *cpu = (CortexM){
        .core = {&cortex_m_kind, .ledger = ledger_new(board->functions)},
        .board = board,
        .model = model,
        .wiring = wiring,
        .bus = bus_new(board->bus),
        .period = SECOND / board->settings.core_hertz,
    };
    add_private_peripherals(cpu);
    cpu->caches = model->is_m7 ? caches_new(cpu->bus, board->breaches) : NULL;

    /* UC_MODE_MCLASS would force a Cortex-M33. */
    EngineModel engine = {UC_ARCH_ARM,          UC_MODE_THUMB,
                          model->unicorn_model, thumb_before_instruction,
                          on_data_access,       &cpu->thumb};
    cpu->engine = engine_new(&engine, cpu->bus, cpu->core.ledger);
    cpu->thumb = (Thumb){.engine = cpu->engine, .context = cpu};

    g_ptr_array_add(board->cores, &cpu->core);
    return board_adopt(board, cpu, power_on, destroy);
}

Bus *cortex_m_bus(const CortexM *cpu)
{
    return cpu->bus;
}

const Core *cortex_m_core(const CortexM *cpu)
{
    return &cpu->core;
}

void cortex_m_clock_in_sleep(CortexM *cpu, bool clocked)
{
    cpu->clocked_in_sleep = clocked;
}

void cortex_m_drive_swo(CortexM *cpu, bool driven)
{
    cpu->drives_swo = driven;
}
