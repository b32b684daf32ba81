/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Boards like an STM32F407's, and its relatives in other families: one core behind an SWJ-DP and a
 * boundary-scan TAP, with DBGMCU, Stop mode, the independent watchdog and the timer TIM2.
 */
#include "base/bytes.h"
#include "sim/boards/boards.h"
#include "sim/boards/vendors.h"
#include "sim/debug/jtag_dp.h"
#include "sim/debug/scan_chain.h"

#include <elf.h>

enum {
    KIB = 1024,
    PAGE = 4 * KIB,
    FLASH_BASE = 0x08000000,
    FLASH_KIB = 1024,
    SYSTEM_MEMORY = 0x1FFF0000,
    FLASH_SIZE_REGISTER = 0x1FFF7A22,

    PERIPHERALS = 0x40000000,
    PERIPHERALS_END = 0x40080000,
    TIM2_BASE = PERIPHERALS,
    IWDG_BASE = 0x40003000,
    RCC_APBENR1 = 0x4002103C,
    APBENR1_DBGEN = 1 << 27,
    FLASH_SR = 0x40023C0C,
    SR_PGSERR = 1 << 7,
};

#define SCB_SCR UINT32_C(0xE000ED10)
#define SCR_SLEEPDEEP 4

enum {
    DBGMCU_IDCODE,
    DBGMCU_CR,
    DBGMCU_APB1_FZ,
    DBGMCU_REGISTERS = 4,
    CR_DBG_SLEEP = 1,
    CR_DBG_STOP = 2,
    CR_TRACE = 7 << 5,
    CR_TRACE_ASYNCHRONOUS = 1 << 5,
};

enum {
    IWDG_KR = 0,
    IWDG_RLR = 8,
    KEY_RELOAD = 0xAAAA,
    KEY_START = 0xCCCC,
    RLR_AT_RESET = 0xFFF,
};

/* TIM2 only counts up, at the core's clock. Its registers are indexed by word. */
enum {
    TIM_CR1 = 0,
    TIM_DIER = 3,
    TIM_SR = 4,
    TIM_CNT = 9,
    TIM_PSC = 10,
    TIM_ARR = 11,
    TIM_REGISTERS,
    CR1_CEN = 1,
    TIM_UPDATE = 1, /* in DIER and SR */
    TIM2_INTERRUPT = 28,
    APB1_FZ_TIM2 = 1,
};

#define IWDG_TICK (125 * MICROSECOND) /* 32 kHz, divided by 4 */

typedef struct {
    const CortexMModel *core;
    uint32_t dpidr, ap_idr, idcode, dbgmcu;
    unsigned freeze_register, freeze_bit; /* of the watchdog */
    bool dbgmcu_needs_clock;
} Family;

typedef struct {
    Board *board;
    const Family *family;
    CortexM *cpu;
    uint32_t dbgmcu[DBGMCU_REGISTERS];
    bool watchdog_runs;
    uint32_t watchdog_reload;
    SimTime watchdog_left;
    uint32_t timer[TIM_REGISTERS];
    SimTime timer_rest; /* since its last count */
} Stm32;

static uint32_t dbgmcu_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    const Stm32 *chip = self;
    uint32_t index = (offset - chip->family->dbgmcu % PAGE) / 4;
    return index < DBGMCU_REGISTERS ? chip->dbgmcu[index] : 0;
}

static void dbgmcu_write(void *self, uint32_t offset, uint32_t value,
                         const Access *access G_GNUC_UNUSED)
{
    Stm32 *chip = self;
    uint32_t index = (offset - chip->family->dbgmcu % PAGE) / 4;
    bool clocked = !chip->family->dbgmcu_needs_clock ||
                   load_le(bus_bytes(chip->board->bus, RCC_APBENR1, 4), 4) & APBENR1_DBGEN;
    if (clocked && index != DBGMCU_IDCODE && index < DBGMCU_REGISTERS)
        chip->dbgmcu[index] = value;
    cortex_m_clock_in_sleep(chip->cpu, chip->dbgmcu[DBGMCU_CR] & CR_DBG_SLEEP);
    cortex_m_drive_swo(chip->cpu, (chip->dbgmcu[DBGMCU_CR] & CR_TRACE) == CR_TRACE_ASYNCHRONOUS);
}

static uint32_t iwdg_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    return offset == IWDG_RLR ? ((const Stm32 *)self)->watchdog_reload : 0;
}

static void iwdg_write(void *self, uint32_t offset, uint32_t value,
                       const Access *access G_GNUC_UNUSED)
{
    Stm32 *chip = self;
    if (offset == IWDG_RLR)
        chip->watchdog_reload = value & RLR_AT_RESET;
    if (offset == IWDG_KR && (value == KEY_START || value == KEY_RELOAD)) {
        chip->watchdog_runs |= value == KEY_START;
        chip->watchdog_left = (chip->watchdog_reload + 1) * IWDG_TICK;
    }
}

static uint32_t timer_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    return offset / 4 < TIM_REGISTERS ? ((const Stm32 *)self)->timer[offset / 4] : 0;
}

static void timer_write(void *self, uint32_t offset, uint32_t value,
                        const Access *access G_GNUC_UNUSED)
{
    Stm32 *chip = self;
    if (offset / 4 == TIM_SR)
        chip->timer[TIM_SR] &= value;
    else if (offset / 4 < TIM_REGISTERS)
        chip->timer[offset / 4] = offset / 4 == TIM_PSC ? (uint16_t)value : value;
}

static SimTime timer_tick(const Stm32 *chip)
{
    return SECOND / chip->board->settings.core_hertz * (chip->timer[TIM_PSC] + 1);
}

static SimTime time_to_update(void *self)
{
    const Stm32 *chip = self;
    double counts = (double)chip->timer[TIM_ARR] + 1 - chip->timer[TIM_CNT];
    double time = counts * (double)timer_tick(chip) - (double)chip->timer_rest;
    return chip->timer[TIM_CR1] & CR1_CEN ? (SimTime)CLAMP(time, MICROSECOND, SECOND) : SECOND;
}

/* Like the watchdog, it runs on in a halt unless DBGMCU freezes it. */
static void advance_timer(Stm32 *chip, SimTime duration)
{
    Core *core = chip->board->cores->pdata[0];
    uint32_t *timer = chip->timer;
    if (!(timer[TIM_CR1] & CR1_CEN) ||
        (core->ledger->is_stopped && chip->dbgmcu[DBGMCU_APB1_FZ] & APB1_FZ_TIM2))
        return;
    SimTime tick = timer_tick(chip);
    chip->timer_rest += duration;
    uint64_t count = timer[TIM_CNT] + chip->timer_rest / tick;
    chip->timer_rest %= tick;
    timer[TIM_CNT] = count % ((uint64_t)timer[TIM_ARR] + 1);
    if (count <= timer[TIM_ARR])
        return;
    timer[TIM_SR] |= TIM_UPDATE;
    if (timer[TIM_DIER] & TIM_UPDATE)
        core->kind->raise_interrupt(core, TIM2_INTERRUPT);
}

static void advance(void *self, SimTime duration)
{
    Stm32 *chip = self;
    bool frozen = cortex_m_core(chip->cpu)->ledger->is_stopped &&
                  chip->dbgmcu[chip->family->freeze_register] >> chip->family->freeze_bit & 1;
    if (chip->watchdog_runs && !frozen && (chip->watchdog_left -= duration) <= 0)
        chip->board->reset_requested = true;
    advance_timer(chip, duration);
}

static void reset(void *self)
{
    Stm32 *chip = self;
    chip->watchdog_runs = false;
    chip->watchdog_reload = RLR_AT_RESET;
    memset(chip->timer, 0, sizeof chip->timer);
    chip->timer[TIM_ARR] = UINT32_MAX;
}

static void power_on(void *self)
{
    Stm32 *chip = self;
    memset(chip->dbgmcu, 0, sizeof chip->dbgmcu);
    chip->dbgmcu[DBGMCU_IDCODE] = chip->family->idcode;
    cortex_m_clock_in_sleep(chip->cpu, false);
    cortex_m_drive_swo(chip->cpu, false);
}

static bool is_in_stop_mode(const Stm32 *chip)
{
    const Core *core = cortex_m_core(chip->cpu);
    Access scr = {.address = SCB_SCR, .size = 4};
    return core->kind->sleeps(core) && bus_access(cortex_m_bus(chip->cpu), &scr) &&
           scr.value & SCR_SLEEPDEEP;
}

static bool admit_debugger(void *self, const Access *access)
{
    const Stm32 *chip = self;
    Bus *bus = chip->board->bus;
    if (is_in_stop_mode(chip) && !(chip->dbgmcu[DBGMCU_CR] & CR_DBG_STOP))
        return false;
    const Region *region = access->write ? bus_find(bus, access->address) : NULL;
    if (region && region->kind == REGION_FLASH)
        *bus_bytes(bus, FLASH_SR, 1) |= SR_PGSERR;
    return true;
}

static void add_memories(Board *board)
{
    const Family *family = board->model->details;
    Bus *bus = board->bus;
    memset(bus_add_memory(bus, REGION_FLASH, FLASH_BASE, FLASH_KIB * KIB), 0xFF, FLASH_KIB * KIB);
    bus_add_alias(bus, 0, FLASH_BASE);
    bus_add_memory(bus, REGION_RAM, 0x20000000, 128 * KIB);
    bus_add_memory(bus, REGION_RAM, 0x10000000, 64 * KIB);

    bus_add_memory(bus, REGION_ROM, SYSTEM_MEMORY, 32 * KIB);
    store_le(bus_bytes(bus, FLASH_SIZE_REGISTER, 2), 2, FLASH_KIB);

    /* The other peripherals' registers only keep what is written to them. */
    uint32_t start = IWDG_BASE + PAGE, dbgmcu_page = family->dbgmcu / PAGE * PAGE;
    bus_add_memory(bus, REGION_RAM, TIM2_BASE + PAGE, IWDG_BASE - TIM2_BASE - PAGE);
    if (dbgmcu_page < PERIPHERALS_END) {
        bus_add_memory(bus, REGION_RAM, start, dbgmcu_page - start);
        start = dbgmcu_page + PAGE;
    }
    bus_add_memory(bus, REGION_RAM, start, PERIPHERALS_END - start);
}

static void add_cores(Board *board)
{
    static const Device dbgmcu = {.read = dbgmcu_read, .write = dbgmcu_write};
    static const Device iwdg = {.read = iwdg_read, .write = iwdg_write};
    static const Device timer = {.read = timer_read, .write = timer_write};
    const Family *family = board->model->details;
    Stm32 *chip = board_adopt(board, g_new(Stm32, 1), power_on, g_free);
    *chip = (Stm32){.board = board, .family = family};
    reset(chip);
    bus_add_device(board->bus, family->dbgmcu / PAGE * PAGE, PAGE, &dbgmcu, chip);
    bus_add_device(board->bus, IWDG_BASE, PAGE, &iwdg, chip);
    bus_add_device(board->bus, TIM2_BASE, PAGE, &timer, chip);

    chip->cpu = cortex_m_new(board, family->core, (CortexMWiring){.vector_table = 0});
    brand_rom_table(chip->cpu, 0, 0x20, family->idcode & 0xFFF);
    bus_set_gate(cortex_m_bus(chip->cpu), admit_debugger, chip);
    board->chip = chip;
    board->advance_chip = advance;
    board->time_to_interrupt = time_to_update;
    board->reset_chip = reset;

    Dp *dp = dp_new(board, &(DpModel){.dpidr = family->dpidr});
    MemApModel ahb_ap = {family->ap_idr, CORTEX_M_ROM_TABLE, .increment_span = 4 * KIB};
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &ahb_ap, cortex_m_bus(chip->cpu)));

    tap_add(board, &(TapModel){.ir_length = 5, .idcode = 0x06413041, .idcode_instruction = 1});
    jtag_dp_add(dp, 0x4BA00477);
}

#define BOARD(board_name, ...)                                                                     \
    {                                                                                              \
        .name = (board_name), .elf_machine = EM_ARM, .add_memories = add_memories,                 \
        .add_cores = add_cores, .details = &(const Family)                                         \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* The simulator has no Cortex-M3, so the F1 has an M4. */
const BoardModel stm32f1_board = BOARD("stm32f1", &cortex_m4f, 0x1BA01477, 0x14770011, 0x20036410,
                                       0xE0042000, DBGMCU_CR, 8, false);
const BoardModel stm32f4_board = BOARD("stm32f4", &cortex_m4f, 0x2BA01477, 0x24770011, 0x10076413,
                                       0xE0042000, DBGMCU_APB1_FZ, 12, false);
const BoardModel stm32g0_board = BOARD("stm32g0", &cortex_m0_plus, 0x0BC11477, 0x04770031,
                                       0x20006460, 0x40015800, DBGMCU_APB1_FZ, 12, true);
const BoardModel stm32u5_board = BOARD("stm32u5", &cortex_m33, 0x0BE12477, 0x14770015, 0x20016482,
                                       0xE0044000, DBGMCU_APB1_FZ, 12, false);
