/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/riscv/debug_module.h"

enum {
    DATA0 = 0x04,
    DMCONTROL = 0x10,
    DMSTATUS = 0x11,
    HARTINFO = 0x12,
    ABSTRACTCS = 0x16,
    COMMAND = 0x17,
    ABSTRACTAUTO = 0x18,
    PROGBUF0 = 0x20,
    SBCS = 0x38,
    SBDATA3 = 0x3F,
    HALTSUM0 = 0x40,
};

#define HALTREQ BIT(31)
enum {
    RESUMEREQ = BIT(30),
    ACKHAVERESET = BIT(28),
    SETRESETHALTREQ = BIT(3),
    CLRRESETHALTREQ = BIT(2),
    NDMRESET = BIT(1),
    DMACTIVE = BIT(0),
    HARTSEL_BITS = 3,
};

static const RiscvFeatures *features(const DebugModule *module)
{
    return &module->board->settings.riscv;
}

static Hart *hart_at(const DebugModule *module, unsigned index)
{
    return index < module->board->cores->len ? module->board->cores->pdata[index] : NULL;
}

Hart *debug_module_selected(const DebugModule *module)
{
    return hart_at(module, module->registers.hartsel);
}

static bool is_halted(const Hart *hart)
{
    return hart_is_available(hart) && hart->state == HART_HALTED;
}

/* Abstract commands. */

static bool is_busy(DebugModule *module)
{
    DebugRegisters *registers = &module->registers;
    if (module->board->timeline.now < registers->done_at)
        return true;
    registers->error = registers->error ?: registers->coming_error;
    registers->coming_error = CMDERR_NONE;
    return false;
}

/* For the registers that are out of bounds during a command. */
static bool collides(DebugModule *module)
{
    if (!is_busy(module))
        return false;
    module->registers.error = module->registers.error ?: CMDERR_BUSY;
    return true;
}

static void start_command(DebugModule *module, uint32_t command)
{
    DebugRegisters *registers = &module->registers;
    const Hart *hart = debug_module_selected(module);
    if (registers->error)
        return;
    if (hart && hart->haltreq)
        breach(module->board->breaches, "an abstract command was started with haltreq set");
    registers->command = command;
    registers->coming_error = command_execute(module, command);
    registers->done_at = module->board->timeline.now + module->board->faults.register_delay;
}

/* A word of data or of the program buffer, and its bit in abstractauto. NULL if there is none. */
static uint32_t *find_word(DebugModule *module, unsigned address, uint32_t *autoexec)
{
    if (address - DATA0 < DATA_WORDS) {
        *autoexec = BIT(address - DATA0);
        return &module->registers.data[address - DATA0];
    }
    if (address - PROGBUF0 >= features(module)->progbuf)
        return NULL;
    *autoexec = BIT(16 + address - PROGBUF0);
    return &module->registers.program[address - PROGBUF0];
}

static uint32_t access_word(DebugModule *module, unsigned address, const uint32_t *update)
{
    uint32_t autoexec, *word = find_word(module, address, &autoexec);
    if (!word)
        return 0;
    if (collides(module))
        return POISON;
    uint32_t value = *word = update ? *update : *word;
    if (module->registers.autoexec & autoexec)
        start_command(module, module->registers.command);
    return value;
}

/* Run control. */

static uint32_t read_status(const DebugModule *module)
{
    const Hart *hart = debug_module_selected(module);
    uint32_t version = features(module)->v1 ? 3 : 2;
    if (module->board->faults.locked)
        return version;

    /* One hart is selected, so each `all` bit agrees with the `any` bit below it. */
    unsigned state = !hart ? 14 : !hart_is_available(hart) ? 12 : is_halted(hart) ? 8 : 10;
    uint32_t any = BIT(state) | (hart && hart->resumeack) << 16 | (hart && hart->havereset) << 18;
    return features(module)->impebreak << 22 | any << 1 | any | BIT(7) | features(module)->v1 << 5 |
           version;
}

static void deactivate(DebugModule *module)
{
    module->registers = (DebugRegisters){.system_bus.control = 2 << 17};
    Hart *hart;
    for (unsigned i = 0; (hart = hart_at(module, i)); i++) {
        hart->resethaltreq = false;
        hart_set_haltreq(hart, false);
        hart_set_ndmreset(hart, false);
    }
}

static void control_hart(DebugModule *module, Hart *hart, uint32_t value)
{
    hart_set_haltreq(hart, value & HALTREQ);
    if (value & ACKHAVERESET && hart->state != HART_IN_RESET)
        hart->havereset = false;
    if (value & (SETRESETHALTREQ | CLRRESETHALTREQ) && features(module)->v1)
        hart->resethaltreq = !(value & CLRRESETHALTREQ);
    if (value & RESUMEREQ && !(value & HALTREQ)) {
        hart->resumeack = false;
        if (is_halted(hart))
            hart_resume(hart);
    }
}

static void write_control(DebugModule *module, uint32_t value)
{
    DebugRegisters *registers = &module->registers;
    Breaches *breaches = module->board->breaches;
    unsigned hartsel = field(value, 16 + HARTSEL_BITS - 1, 16);
    uint32_t actions = value & (RESUMEREQ | ACKHAVERESET | SETRESETHALTREQ | CLRRESETHALTREQ);
    if (!(value & DMACTIVE)) {
        deactivate(module);
        return;
    }
    /* The other fields are still held in reset during the write that sets dmactive. */
    if (!registers->active || module->board->faults.locked) {
        registers->active = true;
        return;
    }
    if (is_busy(module) && (actions || value & HALTREQ || hartsel != registers->hartsel)) {
        breach(breaches, "dmcontrol was changed during an abstract command");
        return;
    }
    if (actions & (actions - 1))
        breach(breaches, "dmcontrol asked for several actions at once");

    registers->hartsel = hartsel;
    registers->ndmreset = value & NDMRESET;
    Hart *hart = debug_module_selected(module);
    if (hart)
        control_hart(module, hart, value);
    for (unsigned i = 0; (hart = hart_at(module, i)); i++)
        hart_set_ndmreset(hart, registers->ndmreset);
}

static uint32_t summarize_halts(const DebugModule *module)
{
    uint32_t halted = 0;
    for (unsigned i = 0; hart_at(module, i); i++)
        halted |= is_halted(hart_at(module, i)) << i;
    return halted;
}

/* The interface. */

static bool is_open(const DebugModule *module)
{
    return module->registers.active && !module->board->faults.locked;
}

uint32_t debug_module_read(DebugModule *module, unsigned address)
{
    const DebugRegisters *registers = &module->registers;
    board_catch_up(module->board);
    if (address == DMCONTROL)
        return registers->hartsel << 16 | registers->ndmreset << 1 | registers->active;
    if (address == DMSTATUS)
        return read_status(module);
    if (!is_open(module))
        return 0;

    bool busy = is_busy(module);
    switch (address) {
    case HARTINFO:
        return 1 << 20; /* one dscratch */
    case ABSTRACTCS:
        return features(module)->progbuf << 24 | busy << 12 | registers->error << 8 | DATA_WORDS;
    case ABSTRACTAUTO:
        return registers->autoexec;
    case SBCS ... SBDATA3:
        return features(module)->sysbus ? system_bus_read(module, address) : 0;
    case HALTSUM0:
        return summarize_halts(module);
    default:
        return access_word(module, address, NULL);
    }
}

void debug_module_write(DebugModule *module, unsigned address, uint32_t value)
{
    DebugRegisters *registers = &module->registers;
    board_catch_up(module->board);
    if (address == DMCONTROL) {
        write_control(module, value);
        return;
    }
    if (!is_open(module) || (address >= ABSTRACTCS && address <= ABSTRACTAUTO && collides(module)))
        return;

    switch (address) {
    case ABSTRACTCS:
        registers->error &= ~field(value, 10, 8);
        break;
    case COMMAND:
        start_command(module, value);
        break;
    case ABSTRACTAUTO:
        registers->autoexec = value & (low_bits(UINT32_MAX, features(module)->progbuf) << 16 |
                                       low_bits(UINT32_MAX, DATA_WORDS));
        break;
    case SBCS ... SBDATA3:
        if (features(module)->sysbus)
            system_bus_write(module, address, value);
        break;
    default:
        access_word(module, address, &value);
    }
}

static void power_on(void *part)
{
    deactivate(part);
}

DebugModule *debug_module_new(Board *board, unsigned xlen, uint64_t reset_vector)
{
    for (unsigned i = 0; i < board->settings.riscv.harts; i++)
        hart_new(board, xlen, reset_vector);
    DebugModule *module = g_new(DebugModule, 1);
    *module = (DebugModule){.board = board, .xlen = xlen};
    return board_adopt(board, module, power_on, g_free);
}
