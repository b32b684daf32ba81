/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/core/engine.h"

#define PAGE_SIZE 4096
#define NO_PAGE UINT64_MAX

/* A device as Unicorn sees it. */
typedef struct {
    Bus *bus;
    uint64_t base;
} Window;

/* These calls fail only for want of memory or by a mistake in a board's description. */
static void must(uc_err result)
{
    if (result != UC_ERR_OK)
        g_error("Unicorn: %s", uc_strerror(result));
}

static uint64_t read_window(uc_engine *unicorn G_GNUC_UNUSED, uint64_t offset, unsigned size,
                            void *context)
{
    const Window *window = context;
    Access access = {.address = window->base + offset, .size = MIN(size, 4)};
    bus_access(window->bus, &access);
    return access.value;
}

static void write_window(uc_engine *unicorn G_GNUC_UNUSED, uint64_t offset, unsigned size,
                         uint64_t value, void *context)
{
    const Window *window = context;
    bus_access(window->bus,
               &(Access){window->base + offset, MIN(size, 4), .write = true, .value = value});
}

static void map_region(Engine *engine, const Region *region)
{
    if (region->bytes) {
        uint32_t rights = region->kind == REGION_RAM ? UC_PROT_ALL : UC_PROT_READ | UC_PROT_EXEC;
        must(uc_mem_map_ptr(engine->unicorn, region->base, region->size, rights, region->bytes));
        return;
    }
    Window *window = g_new(Window, 1);
    *window = (Window){engine->bus, region->base};
    g_ptr_array_add(engine->windows, window);
    must(uc_mmio_map(engine->unicorn, region->base, region->size, read_window, window, write_window,
                     window));
}

static void on_trap(uc_engine *unicorn, uint32_t number, void *context)
{
    Engine *engine = context;
    engine->trap = number;
    uc_emu_stop(unicorn);
}

static void on_write(uc_engine *unicorn G_GNUC_UNUSED, uc_mem_type type G_GNUC_UNUSED,
                     uint64_t address, int size G_GNUC_UNUSED, int64_t value, void *timesheet)
{
    timesheet_note_write(timesheet, address, value);
}

/* Unicorn would go on running its translation of the old bytes. */
static void forget_code(void *context, uint64_t address)
{
    Engine *engine = context;
    uint64_t page = address - address % PAGE_SIZE;
    if (page == engine->forgotten_page || !bus_bytes(engine->bus, page, PAGE_SIZE))
        return;
    uc_ctl_remove_cache(engine->unicorn, page, page + PAGE_SIZE);
    engine->forgotten_page = page;
}

/* Unicorn sees to the translations of the core that stores, but not to those of the others. */
static void on_store(uc_engine *unicorn G_GNUC_UNUSED, uc_mem_type type G_GNUC_UNUSED,
                     uint64_t address, int size, int64_t value G_GNUC_UNUSED, void *context)
{
    const Engine *engine = context;
    bus_announce_write(engine->bus, engine, address);
    bus_announce_write(engine->bus, engine, address + size - 1);
}

static void add_hook(Engine *engine, int type, void *callback, void *context)
{
    uc_hook handle;
    must(uc_hook_add(engine->unicorn, &handle, type, callback, context, 1, 0));
}

Engine *engine_new(const EngineModel *model, Bus *bus, Ledger *ledger)
{
    Engine *engine = g_new(Engine, 1);
    *engine = (Engine){
        .bus = bus,
        .ledger = ledger,
        .forgotten_page = NO_PAGE,
        .windows = g_ptr_array_new_with_free_func(g_free),
        .architecture = model->architecture,
    };
    shadow_stack_init(&engine->calls);

    must(uc_open(model->architecture, model->mode, &engine->unicorn));
    must(uc_ctl_set_cpu_model(engine->unicorn, model->model));
    /* With a list of exits, and that empty, no address ends a run. */
    must(uc_ctl_exits_enable(engine->unicorn));

    const Region *region;
    for (unsigned i = 0; (region = bus_region(bus, i)); i++)
        map_region(engine, region);
    bus_observe(bus, forget_code, engine);

    add_hook(engine, UC_HOOK_CODE, model->before_instruction, model->context);
    add_hook(engine, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, model->on_data_access, model->context);
    add_hook(engine, UC_HOOK_MEM_WRITE, on_store, engine);
    add_hook(engine, UC_HOOK_INTR, on_trap, engine);
    add_hook(engine, UC_HOOK_MEM_WRITE, on_write, ledger->timesheet);
    ledger->timesheet->clock = &engine->cycles;

    must(uc_context_alloc(engine->unicorn, &engine->reset_state));
    must(uc_context_save(engine->unicorn, engine->reset_state));
    return engine;
}

void engine_free(Engine *engine)
{
    uc_context_free(engine->reset_state);
    uc_close(engine->unicorn);
    g_ptr_array_unref(engine->windows);
    shadow_stack_clear(&engine->calls);
    g_free(engine);
}

void engine_reset(Engine *engine)
{
    timesheet_note_exception(engine->ledger->timesheet, 0);
    must(uc_context_restore(engine->unicorn, engine->reset_state));
    shadow_stack_reset(&engine->calls);
}

uc_err engine_run(Engine *engine, uint64_t start)
{
    engine->trap = NO_TRAP;
    engine->forgotten_page = NO_PAGE;
    return uc_emu_start(engine->unicorn, start, 0, 0, 0);
}

uint32_t engine_get32(const Engine *engine, int id)
{
    uint32_t value = 0;
    uc_reg_read(engine->unicorn, id, &value);
    return value;
}

void engine_set32(Engine *engine, int id, uint32_t value)
{
    uc_reg_write(engine->unicorn, id, &value);
}

void engine_locate(Engine *engine, uint64_t address)
{
    const Region *region = bus_find(engine->bus, address);
    Account account = ledger_account(engine->ledger, address);
    account.start = MAX(account.start, region->base);
    account.end = MIN(account.end, region->base + region->size);
    engine->account = account;
    engine->code = region->bytes + (account.start - region->base);
}

/* Of 32 or 64 bits: Unicorn leaves the upper half alone. */
static uint64_t get_pointer(const Engine *engine, int id)
{
    uint64_t value = 0;
    uc_reg_read(engine->unicorn, id, &value);
    return value;
}

void engine_arrive(Engine *engine, uint64_t address)
{
    static const struct {
        int sp, link;
    } registers[] = {
        [UC_ARCH_ARM] = {UC_ARM_REG_SP, UC_ARM_REG_LR},
        [UC_ARCH_ARM64] = {UC_ARM64_REG_SP, UC_ARM64_REG_LR},
        [UC_ARCH_RISCV] = {UC_RISCV_REG_SP, UC_RISCV_REG_RA},
    };
    uint64_t sp = get_pointer(engine, registers[engine->architecture].sp);
    uint64_t link = get_pointer(engine, registers[engine->architecture].link) & ~UINT64_C(1);

    /* RISC-V's second link register calls shared prologues, which return with a deeper stack. */
    if (engine->architecture == UC_ARCH_RISCV &&
        get_pointer(engine, UC_RISCV_REG_T0) == engine->last_address + 4) {
        link = engine->last_address + 4;
        sp = 0;
    }

    /* Only a call leaves the link register just past the instruction that ran last. */
    uint64_t length = link - engine->last_address;
    if ((length == 2 || length == 4) && address == ledger_account(engine->ledger, address).start)
        shadow_stack_call(&engine->calls, engine->last_address, link, sp);
    else if (address == engine->calls.next_return)
        shadow_stack_return(&engine->calls, sp);
}

void engine_enter(Engine *engine)
{
    unsigned depth = engine->calls.links->len;
    const Account *account = &engine->account;
    engine_arrive(engine, account->start);

    /* A tail call comes from outside, and a recursion makes a link. A loop does neither. */
    if (engine->last_address < account->start || engine->last_address >= account->end ||
        engine->calls.links->len > depth)
        ++*account->calls;
}

void engine_book_halt(Engine *engine, uint64_t pc)
{
    engine_arrive(engine, pc);
    g_autofree char *stack = shadow_stack_describe(&engine->calls, pc);
    ledger_count_stack(engine->ledger, stack);
}

void engine_idle(Engine *engine, uint64_t cycles)
{
    *ledger_account(engine->ledger, engine->last_address).cycles += cycles;
    engine->cycles += cycles;
}
