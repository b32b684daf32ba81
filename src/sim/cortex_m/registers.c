/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Core registers by DCRSR's numbers, free of the privilege checks that Unicorn applies. */
#include "sim/cortex_m/state.h"

enum {
    SINGLE_PRECISION_REGISTERS = 32
};

bool register_exists(const CortexM *cpu, unsigned number)
{
    if (number == REGISTER_FPSCR || number - REGISTER_S0 < SINGLE_PRECISION_REGISTERS)
        return cpu->model->is_v7;
    if (number >= REGISTER_MSP_NS && number <= REGISTER_SPECIAL_NS)
        return cpu->model->is_v8 && number != REGISTER_FPSCR - 1;
    return number <= REGISTER_PSP || number == REGISTER_SPECIAL;
}

/* The core is always in Secure state, so its Secure registers are the current ones. */
static unsigned unbanked(unsigned number)
{
    if (number == REGISTER_MSP_S || number == REGISTER_PSP_S)
        return number - REGISTER_MSP_S + REGISTER_MSP;
    return number == REGISTER_SPECIAL_S ? REGISTER_SPECIAL : number;
}

/* The Non-secure registers and the stack limits have no effect. NULL for any other. */
static uint32_t *inert_register(CortexM *cpu, unsigned number)
{
    if (number < REGISTER_MSP_NS || number > REGISTER_SPECIAL_NS || number == REGISTER_FPSCR)
        return NULL;
    return &cpu->system.inert_registers[number - REGISTER_MSP_NS];
}

static int unicorn_id(unsigned number)
{
    switch (number) {
    case REGISTER_SP:
        return UC_ARM_REG_SP;
    case REGISTER_LR:
        return UC_ARM_REG_LR;
    case REGISTER_MSP:
        return UC_ARM_REG_MSP;
    case REGISTER_PSP:
        return UC_ARM_REG_PSP;
    case REGISTER_FPSCR:
        return UC_ARM_REG_FPSCR;
    default:
        return number >= REGISTER_S0 ? UC_ARM_REG_S0 + (number - REGISTER_S0)
                                     : UC_ARM_REG_R0 + number;
    }
}

/* Handler mode is always privileged. Returns the IPSR to go back to. */
static uint32_t become_privileged(Engine *engine)
{
    uint32_t ipsr = engine_get32(engine, UC_ARM_REG_IPSR);
    engine_set32(engine, UC_ARM_REG_IPSR, EXCEPTION_SVC);
    return ipsr;
}

/* Unicorn caches the mode for its translator. Only a write of the flags renews that. */
static void refresh_mode(Engine *engine)
{
    engine_set32(engine, UC_ARM_REG_APSR_NZCV, engine_get32(engine, UC_ARM_REG_APSR_NZCV));
}

static uint32_t read_special(Engine *engine)
{
    return engine_get32(engine, UC_ARM_REG_CONTROL) << 24 |
           engine_get32(engine, UC_ARM_REG_FAULTMASK) << 16 |
           engine_get32(engine, UC_ARM_REG_BASEPRI) << 8 | engine_get32(engine, UC_ARM_REG_PRIMASK);
}

static void write_special(Engine *engine, uint32_t value)
{
    engine_set32(engine, UC_ARM_REG_PRIMASK, field(value, 0, 0));
    engine_set32(engine, UC_ARM_REG_BASEPRI, field(value, 15, 8));
    engine_set32(engine, UC_ARM_REG_FAULTMASK, field(value, 16, 16));

    /* SPSEL can change only in privileged thread mode. */
    engine_set32(engine, UC_ARM_REG_CONTROL, 0);
    engine_set32(engine, UC_ARM_REG_IPSR, 0);
    /* Without SFPA, which older cores ignore, ARMv8-M would reset FPSCR at its next use. */
    uint32_t control = field(value, 26, 24);
    engine_set32(engine, UC_ARM_REG_CONTROL, control | (control & CONTROL_FPCA ? CONTROL_SFPA : 0));
}

uint32_t register_read(CortexM *cpu, unsigned number)
{
    Engine *engine = cpu->engine;
    number = unbanked(number);
    if (inert_register(cpu, number))
        return *inert_register(cpu, number);
    if (number == REGISTER_PC)
        return cpu->thumb.pc;
    if (number == REGISTER_XPSR)
        return engine_get32(engine, UC_ARM_REG_XPSR);
    if (number < REGISTER_MSP || number > REGISTER_SPECIAL)
        return engine_get32(engine, unicorn_id(number));

    uint32_t ipsr = become_privileged(engine);
    uint32_t value = number == REGISTER_SPECIAL ? read_special(engine)
                                                : engine_get32(engine, unicorn_id(number));
    engine_set32(engine, UC_ARM_REG_IPSR, ipsr);
    return value;
}

void register_write(CortexM *cpu, unsigned number, uint32_t value)
{
    Engine *engine = cpu->engine;
    number = unbanked(number);
    if (inert_register(cpu, number)) {
        *inert_register(cpu, number) = value;
    } else if (number == REGISTER_PC) {
        cpu->thumb.pc = value & ~1U;
    } else if (number == REGISTER_XPSR) {
        engine_set32(engine, UC_ARM_REG_XPSR_NZCVQG, value);
        timesheet_note_exception(engine->ledger->timesheet, value & XPSR_EXCEPTION);
        refresh_mode(engine);
    } else if (number < REGISTER_MSP || number > REGISTER_SPECIAL) {
        engine_set32(engine, unicorn_id(number), number == REGISTER_SP ? value & ~3U : value);
    } else {
        uint32_t ipsr = become_privileged(engine);
        if (number == REGISTER_SPECIAL)
            write_special(engine, value);
        else
            engine_set32(engine, unicorn_id(number), value & ~3U);
        engine_set32(engine, UC_ARM_REG_IPSR, ipsr);
        refresh_mode(engine);
    }
}
