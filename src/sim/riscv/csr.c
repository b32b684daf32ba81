/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The control and status registers. Those that are not here do not exist. */
#include "sim/riscv/hart.h"

enum {
    FFLAGS = 0x001,
    FCSR = 0x003,
    MSTATUS = 0x300,
    MISA = 0x301,
    MIP = 0x344,
    TSELECT = 0x7A0,
    TDATA1 = 0x7A1,
    TDATA2 = 0x7A2,
    TINFO = 0x7A4,
    DCSR = 0x7B0,
    DPC = 0x7B1,
    MCYCLE = 0xB00,
    MINSTRET = 0xB02,
    MCYCLEH = 0xB80,
    MINSTRETH = 0xB82,
    MVENDORID = 0xF11,
    MHARTID = 0xF14,

    MSTATUS_MPP_MACHINE = 3 << 11,
    DCSR_FIXED = 4 << 28 | BIT(10) | 3, /* external debug, counters stop, machine mode */
};

#define EXTENSION(letter) BIT((letter) - 'A')

/* Registers that only hold the bits of a mask. */
static uint64_t *find_plain(Hart *hart, unsigned number, uint64_t *writable)
{
    HartRegisters *registers = &hart->registers;
    const struct {
        unsigned number;
        uint64_t *value, writable;
    } plain[] = {
        {MSTATUS, &registers->mstatus,
         MSTATUS_MIE | MSTATUS_MPIE | (hart->xlen == 64 ? MSTATUS_FS : 0)},
        {0x304, &registers->mie, BIT(TIMER_INTERRUPT) | BIT(EXTERNAL_INTERRUPT)},
        {0x305, &registers->mtvec, ~UINT64_C(3)},
        {0x340, &registers->mscratch, UINT64_MAX},
        {0x341, &registers->mepc, ~UINT64_C(1)},
        {0x342, &registers->mcause, UINT64_MAX},
        {0x343, &registers->mtval, UINT64_MAX},
        {TSELECT, &registers->tselect, UINT64_MAX},
        {TDATA2, &registers->triggers[registers->tselect].address, UINT64_MAX},
        {DCSR, &registers->dcsr, DCSR_STEP | DCSR_EBREAKM},
        {DPC, &hart->pc, ~UINT64_C(1)},
        {0x7B2, &registers->dscratch, UINT64_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        if (plain[i].number == number) {
            *writable = plain[i].writable;
            return plain[i].value;
        }
    }
    return NULL;
}

static bool is_float(unsigned number)
{
    return number >= FFLAGS && number <= FCSR;
}

static bool is_accessible(const Hart *hart, unsigned number)
{
    if (is_float(number))
        return hart->registers.mstatus & MSTATUS_FS;
    if (number >> 4 == DCSR >> 4)
        return hart->state == HART_HALTED;
    if (number >> 4 == TSELECT >> 4)
        return hart_features(hart)->triggers > 0;
    return hart->xlen == 32 || (number != MCYCLEH && number != MINSTRETH);
}

static bool read_computed(const Hart *hart, unsigned number, uint64_t *value)
{
    uint32_t extensions = EXTENSION('I') | EXTENSION('M') | EXTENSION('A') | EXTENSION('C');
    switch (number) {
    case FFLAGS ... FCSR:
        *value = hart_get(hart, UC_RISCV_REG_FFLAGS + number - FFLAGS);
        return true;
    case MISA:
        *value = hart->xlen == 32
                     ? BIT(30) | extensions
                     : UINT64_C(2) << 62 | extensions | EXTENSION('F') | EXTENSION('D');
        return true;
    case MIP:
        *value = hart_pending_interrupts(hart);
        return true;
    case TDATA1:
        *value = trigger_read_control(hart);
        return true;
    case TINFO:
        *value = BIT(hart_features(hart)->v1 ? 6 : 2);
        return true;
    case MCYCLE:
    case MINSTRET:
        *value = low_bits(hart->engine->cycles, hart->xlen);
        return true;
    case MCYCLEH:
    case MINSTRETH:
        *value = hart->engine->cycles >> 32;
        return true;
    case MVENDORID ... MHARTID:
        *value = number == MHARTID ? hart->id : 0;
        return true;
    default:
        return false;
    }
}

bool csr_read(Hart *hart, unsigned number, uint64_t *value)
{
    uint64_t writable;
    const uint64_t *plain = find_plain(hart, number, &writable);
    if (!is_accessible(hart, number))
        return false;
    if (!plain)
        return read_computed(hart, number, value);
    *value = *plain | (number == MSTATUS ? MSTATUS_MPP_MACHINE : number == DCSR ? DCSR_FIXED : 0);
    return true;
}

bool csr_write(Hart *hart, unsigned number, uint64_t value)
{
    uint64_t old, writable, *plain = find_plain(hart, number, &writable);
    if (!csr_read(hart, number, &old) || field(number, 11, 10) == 3)
        return false;
    value = low_bits(value, hart->xlen);
    if (number == TSELECT && value >= hart_features(hart)->triggers)
        return true;

    if (plain)
        *plain = (*plain & ~writable) | (value & writable);
    if (number == MSTATUS)
        hart_set(hart, UC_RISCV_REG_MSTATUS, hart->registers.mstatus & MSTATUS_FS);
    else if (number == TDATA1)
        trigger_write_control(hart, value);
    else if (is_float(number))
        hart_set(hart, UC_RISCV_REG_FFLAGS + number - FFLAGS, value);
    return true;
}
