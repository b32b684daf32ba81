/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Trace: the DWT's packets (C1.8, appendix D4), the ITM that passes them on (C1.7), and the TPIU
 * that sends them. The trace clock is the core's. */
#include "base/bytes.h"
#include "sim/cortex_m/state.h"
#include "sim/debug/coresight.h"

enum {
    CTRL_CYCCNTENA = 1 << 0,
    CTRL_POSTINIT = 0xF << 5,
    CTRL_CYCTAP = 1 << 9,
    CTRL_PCSAMPLENA = 1 << 12,
    CTRL_EXCTRCENA = 1 << 16,
};

enum {
    ITM_STIMULUS_END = 0x080,
    ITM_TER = 0xE00,
    ITM_TCR = 0xE80,
    ITM_LAR = 0xFB0,
    ITM_PART = 0x001,

    TCR_ITMENA = 1 << 0,
    TCR_SYNCENA = 1 << 2,
    TCR_TXENA = 1 << 3,
    TCR_WRITABLE = 0x007F0F1F,
    TCR_BUSY = 1 << 23,
};

#define LAR_KEY UINT32_C(0xC5ACCE55)

enum {
    TPIU_SSPSR = 0x000,
    TPIU_CSPSR = 0x004,
    TPIU_ACPR = 0x010,
    TPIU_SPPR = 0x0F0,
    TPIU_FFCR = 0x304,
    TPIU_DEVID = 0xFC8,
    TPIU_PART = 0x9A1,

    PORT_WIDTHS = 0xB,   /* 1, 2 and 4 bits */
    DEVID_VALUE = 0xCA0, /* NRZ, Manchester and the parallel port */
    SPPR_MANCHESTER = 1,
    SPPR_NRZ = 2,
    FFCR_ENFCONT = 1 << 1,
    FFCR_TRIGIN = 1 << 8,
};

enum {
    HEADER_OVERFLOW = 0x70,
    HEADER_EXCEPTION = 0x0E,
    HEADER_SLEEP = 0x15,
    HEADER_PC = 0x17,
    SAMPLE_PROHIBITED = 0xFF,
};

#define SYNC_PACKET UINT64_C(0x800000000000)

void trace_power_on(CortexM *cpu)
{
    cpu->trace = (TraceUnits){
        .cspsr = 1,
        .sppr = SPPR_MANCHESTER,
        .ffcr = FFCR_TRIGIN | FFCR_ENFCONT,
    };
}

static SimTime now(const CortexM *cpu)
{
    return (SimTime)cortex_m_clock(cpu) * cpu->period;
}

static bool transmit(CortexM *cpu, uint64_t packet, unsigned size)
{
    const TraceUnits *trace = &cpu->trace;
    SwoSignal signal = {
        .bit_time = (trace->acpr + 1) * cpu->period,
        .connected = cpu->drives_swo && trace->sppr != 0,
        .plain = trace->sppr == SPPR_NRZ && !(trace->ffcr & FFCR_ENFCONT),
    };
    uint8_t bytes[sizeof packet];
    store_le(bytes, size, packet);
    return swo_line_send(cpu->board->swo, now(cpu), signal, bytes, size);
}

/* `needs` are the bits of ITM_TCR that let it pass. One overflow packet stands for any loss. */
static void emit(CortexM *cpu, uint32_t needs, uint64_t packet, unsigned size)
{
    TraceUnits *trace = &cpu->trace;
    needs |= TCR_ITMENA;
    if (!(cpu->debug.demcr & DEMCR_TRCENA) || (trace->tcr & needs) != needs)
        return;
    if (trace->overflowed)
        trace->overflowed = !transmit(cpu, packet << 8 | HEADER_OVERFLOW, size + 1);
    else
        trace->overflowed = !transmit(cpu, packet, size);
}

/* The DWT. */

static uint32_t tap(const CortexM *cpu)
{
    return cpu->debug.dwt_ctrl & CTRL_CYCTAP ? 1024 : 64;
}

uint32_t trace_write_dwt_ctrl(CortexM *cpu, uint32_t value)
{
    uint32_t old = cpu->debug.dwt_ctrl;
    if (old & CTRL_PCSAMPLENA)
        return merge(value, old, CTRL_POSTINIT);
    cpu->trace.postcnt = field(value, 8, 5);
    return value;
}

uint64_t trace_cycles_to_sample(const CortexM *cpu)
{
    uint32_t needs = CTRL_CYCCNTENA | CTRL_PCSAMPLENA;
    bool gated = cpu->state == CORE_SLEEPING && !cpu->clocked_in_sleep;
    if (gated || !(cpu->debug.demcr & DEMCR_TRCENA) || (cpu->debug.dwt_ctrl & needs) != needs)
        return NEVER;
    return (cpu->trace.postcnt + 1) * tap(cpu) - cpu->debug.cyccnt % tap(cpu);
}

static void sample(CortexM *cpu)
{
    if (cpu->state == CORE_SLEEPING)
        emit(cpu, TCR_TXENA, HEADER_SLEEP, 2);
    else if (cortex_m_hides(cpu, cpu->engine->last_address))
        emit(cpu, TCR_TXENA, SAMPLE_PROHIBITED << 8 | HEADER_SLEEP, 2);
    else
        emit(cpu, TCR_TXENA, cpu->engine->last_address << 8 | HEADER_PC, 5);
}

void trace_count_cycles(CortexM *cpu, uint64_t cycles)
{
    uint32_t control = cpu->debug.dwt_ctrl;
    uint64_t from = cpu->debug.cyccnt, to = from + cycles;

    unsigned sync_tap = field(control, 11, 10), sync_bit = 22 + 2 * sync_tap;
    if (sync_tap && from >> sync_bit != to >> sync_bit)
        emit(cpu, TCR_SYNCENA, SYNC_PACKET, 6);

    uint64_t ticks = control & CTRL_PCSAMPLENA ? to / tap(cpu) - from / tap(cpu) : 0;
    while (ticks > cpu->trace.postcnt) {
        ticks -= cpu->trace.postcnt + 1;
        cpu->trace.postcnt = field(control, 4, 1);
        sample(cpu);
    }
    cpu->trace.postcnt -= ticks;
}

void trace_exception(CortexM *cpu, ExceptionEvent event, unsigned number)
{
    dwt_update_cyccnt(cpu); /* a sample that is due comes first */
    if (cpu->debug.dwt_ctrl & CTRL_EXCTRCENA)
        emit(cpu, TCR_TXENA, (event << 12 | number) << 8 | HEADER_EXCEPTION, 3);
}

/* The ITM. Its lock holds against a debugger too, which no specification rules out. */

static uint32_t itm_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    const CortexM *cpu = self;
    bool busy = swo_line_busy(cpu->board->swo, now(cpu));
    if (offset < ITM_STIMULUS_END)
        return !busy;
    if (offset == ITM_TCR)
        return cpu->trace.tcr | (busy ? TCR_BUSY : 0);
    return offset == ITM_TER ? cpu->trace.ter : component_id(CLASS_GENERIC, ITM_PART, offset);
}

static void itm_write(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    CortexM *cpu = self;
    TraceUnits *trace = &cpu->trace;
    unsigned port = offset / 4;
    if (offset == ITM_LAR) {
        trace->unlocked = value == LAR_KEY;
    } else if (offset < ITM_STIMULUS_END) {
        if (trace->ter & BIT(port))
            emit(cpu, 0, (uint64_t)value << 8 | port << 3 | MIN(access->size, 3), 1 + access->size);
    } else if (!trace->unlocked || !(cpu->debug.demcr & DEMCR_TRCENA)) {
        return;
    } else if (offset == ITM_TCR) {
        trace->tcr = value & TCR_WRITABLE;
    } else if (offset == ITM_TER) {
        trace->ter = value;
    }
}

const Device itm_device = {.read = itm_read, .write = itm_write};

/* The TPIU. */

static uint32_t tpiu_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    const TraceUnits *trace = &((CortexM *)self)->trace;
    switch (offset) {
    case TPIU_SSPSR:
        return PORT_WIDTHS;
    case TPIU_CSPSR:
        return trace->cspsr;
    case TPIU_ACPR:
        return trace->acpr;
    case TPIU_SPPR:
        return trace->sppr;
    case TPIU_FFCR:
        return trace->ffcr;
    case TPIU_DEVID:
        return DEVID_VALUE;
    default:
        return component_id(CLASS_GENERIC, TPIU_PART, offset);
    }
}

static void tpiu_write(void *self, uint32_t offset, uint32_t value,
                       const Access *access G_GNUC_UNUSED)
{
    CortexM *cpu = self;
    TraceUnits *trace = &cpu->trace;
    if (!(cpu->debug.demcr & DEMCR_TRCENA))
        return;
    if (offset == TPIU_CSPSR)
        trace->cspsr = value & PORT_WIDTHS;
    else if (offset == TPIU_ACPR)
        trace->acpr = field(value, 12, 0);
    else if (offset == TPIU_SPPR)
        trace->sppr = field(value, 1, 0);
    else if (offset == TPIU_FFCR)
        trace->ffcr = FFCR_TRIGIN | (value & FFCR_ENFCONT);
}

const Device tpiu_device = {.read = tpiu_read, .write = tpiu_write};

void trace_describe(const CortexM *cpu, json_t *registers)
{
    const TraceUnits *trace = &cpu->trace;
    json_object_set_new(registers, "itm_tcr", json_integer(trace->tcr));
    json_object_set_new(registers, "tpiu_acpr", json_integer(trace->acpr));
    json_object_set_new(registers, "tpiu_sppr", json_integer(trace->sppr));
    json_object_set_new(registers, "tpiu_ffcr", json_integer(trace->ffcr));
}
