/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/mpsse.h"

#include "base/bytes.h"

enum {
    TCK = 1 << 0,
    TDI = 1 << 1,
    TDO = 1 << 2,
    TMS = 1 << 3
};

/* The bits of a shift opcode. */
enum {
    WRITE_ON_FALLING = 0x01,
    COUNTS_BITS = 0x02,
    READ_ON_FALLING = 0x04,
    LSB_FIRST = 0x08,
    WRITES_TDI = 0x10,
    READS_TDO = 0x20,
    WRITES_TMS = 0x40,
    NOT_A_SHIFT = 0x80,
};

enum {
    SET_LOW_PINS = 0x80,
    GET_LOW_PINS = 0x81,
    SET_HIGH_PINS = 0x82,
    GET_HIGH_PINS = 0x83,
    LOOPBACK_ON = 0x84,
    LOOPBACK_OFF = 0x85,
    SET_DIVISOR = 0x86,
    SEND_IMMEDIATE = 0x87,
    FAST_CLOCK = 0x8a, /* from here on, only the H series */
    SLOW_CLOCK = 0x8b,
    THREE_PHASES = 0x8c,
    TWO_PHASES = 0x8d,
    CLOCK_BITS = 0x8e,
    CLOCK_BYTES = 0x8f,
    ADAPTIVE_CLOCK_OFF = 0x97,
    ECHO_AA = 0xaa, /* bad on purpose: FTDI's way to find the start of the replies */
    ECHO_AB = 0xab,
    BAD_COMMAND = 0xfa,
};

enum {
    FAST_HERTZ = 30000000,
    SLOW_HERTZ = 6000000,
    MAX_TMS_BITS = 7
};

static bool is_asserted(const Mpsse *mpsse, MpsseLine line)
{
    return line.pins && (mpsse->outputs & line.pins) == line.pins &&
           (mpsse->levels & line.pins) == line.levels;
}

/* Inputs are pulled high. */
static bool level_of(const Mpsse *mpsse, unsigned pin)
{
    return (mpsse->levels | ~mpsse->outputs) & pin;
}

static void set_level(Mpsse *mpsse, unsigned pin, bool high)
{
    mpsse->levels = high ? mpsse->levels | pin : mpsse->levels & ~pin;
}

static SwdioDrive swdio_drive(const Mpsse *mpsse)
{
    bool drives = mpsse->wiring.circuit == WIRED_THROUGH_BUFFER
                      ? is_asserted(mpsse, mpsse->wiring.swdio_enable)
                      : mpsse->outputs & TDI && wire_swdio_is_hosts(mpsse->bench->wire);
    if (!drives)
        return SWDIO_RELEASED;
    return level_of(mpsse, TDI) ? SWDIO_HIGH : SWDIO_LOW;
}

static bool tdo_level(const Mpsse *mpsse)
{
    if (mpsse->loopback)
        return level_of(mpsse, TDI);
    if (mpsse->wiring.circuit == WIRED_TO_NOTHING)
        return true;
    if (mpsse->wiring.circuit == WIRED_FOR_JTAG)
        return wire_tdo(mpsse->bench->wire);
    SwdioDrive drive = swdio_drive(mpsse);
    return drive == SWDIO_RELEASED ? wire_swdio(mpsse->bench->wire) : drive == SWDIO_HIGH;
}

uint16_t mpsse_pins(const Mpsse *mpsse)
{
    uint16_t pins = mpsse->levels | ~mpsse->outputs;
    return tdo_level(mpsse) ? pins : pins & ~TDO;
}

/* One pulse of TCK. Returns TDO as it was before the rising edge. */
static bool pulse(Mpsse *mpsse)
{
    Wire *wire = mpsse->bench->wire;
    if (mpsse->wiring.circuit == WIRED_TO_NOTHING || !(mpsse->outputs & TCK))
        return tdo_level(mpsse);
    bool tdo = mpsse->wiring.circuit == WIRED_FOR_JTAG
                   ? wire_jtag_clock(wire, level_of(mpsse, TMS), level_of(mpsse, TDI))
                   : wire_swd_clock(wire, swdio_drive(mpsse));
    return mpsse->loopback ? level_of(mpsse, TDI) : tdo;
}

static void apply_clock(const Mpsse *mpsse)
{
    uint32_t hertz = (mpsse->fast_clock ? FAST_HERTZ : SLOW_HERTZ) / (mpsse->divisor + 1);
    if (mpsse->wiring.circuit != WIRED_TO_NOTHING)
        wire_set_clock(mpsse->bench->wire, mpsse->three_phases ? hertz * 2 / 3 : hertz);
}

static void apply_resets(const Mpsse *mpsse)
{
    if (mpsse->wiring.circuit == WIRED_TO_NOTHING)
        return;
    wire_set_srst(mpsse->bench->wire, is_asserted(mpsse, mpsse->wiring.srst));
    wire_set_trst(mpsse->bench->wire, is_asserted(mpsse, mpsse->wiring.trst));
}

void mpsse_reset(Mpsse *mpsse)
{
    *mpsse =
        (Mpsse){.bench = mpsse->bench, .wiring = mpsse->wiring, .is_h_series = mpsse->is_h_series};
    apply_clock(mpsse);
    apply_resets(mpsse);
}

static void set_pins(Mpsse *mpsse, unsigned shift, uint8_t levels, uint8_t outputs)
{
    Mpsse before = *mpsse;
    uint16_t kept = ~(UINT8_MAX << shift);
    mpsse->levels = (mpsse->levels & kept) | levels << shift;
    mpsse->outputs = (mpsse->outputs & kept) | outputs << shift;
    if (mpsse->outputs & TDO)
        breach(mpsse->bench->breaches, "FTDI: the TDO pin is an output");
    if (!level_of(&before, TCK) && level_of(mpsse, TCK))
        pulse(mpsse);
    if (is_asserted(&before, before.wiring.srst) != is_asserted(mpsse, mpsse->wiring.srst) ||
        is_asserted(&before, before.wiring.trst) != is_asserted(mpsse, mpsse->wiring.trst))
        apply_resets(mpsse);
}

/* Shifts `count` bits of `data` through the pin that the opcode names. What is read enters the
 * result from the end opposite to that at which bits leave. */
static void shift(Mpsse *mpsse, uint8_t opcode, uint8_t data, unsigned count, GByteArray *output)
{
    unsigned pin = opcode & WRITES_TMS ? TMS : opcode & WRITES_TDI ? TDI : 0;
    bool lsb_first = opcode & LSB_FIRST;
    /* SWDIO moves on just after the rising edge; TDO holds until the falling one. */
    bool reads_late = opcode & READ_ON_FALLING && mpsse->wiring.circuit != WIRED_FOR_JTAG;
    uint8_t result = 0;
    for (unsigned i = 0; i < count; i++) {
        set_level(mpsse, pin, data >> (lsb_first ? i : 7 - i) & 1);
        bool tdo = pulse(mpsse);
        if (reads_late)
            tdo = tdo_level(mpsse);
        result = lsb_first ? result >> 1 | tdo << 7 : result << 1 | tdo;
    }
    if (opcode & READS_TDO)
        g_byte_array_append(output, &result, 1);
}

static bool is_shift(uint8_t opcode)
{
    if (opcode & NOT_A_SHIFT)
        return false;
    if (opcode & WRITES_TMS)
        return (opcode & (COUNTS_BITS | LSB_FIRST | WRITES_TDI)) == (COUNTS_BITS | LSB_FIRST);
    return opcode & (WRITES_TDI | READS_TDO);
}

static bool writes(uint8_t opcode)
{
    return opcode & (WRITES_TDI | WRITES_TMS);
}

static void start_shift(Mpsse *mpsse, const uint8_t *command, GByteArray *output)
{
    Breaches *breaches = mpsse->bench->breaches;
    uint8_t opcode = command[0];
    if (mpsse->levels & TCK)
        breach(breaches, "FTDI: a shift starts with TCK high");
    if (writes(opcode) && !(opcode & WRITE_ON_FALLING))
        breach(breaches, "FTDI: data changes on the edge at which the board samples it");

    if (!(opcode & COUNTS_BITS)) {
        mpsse->opcode = opcode;
        mpsse->remaining = load_le(command + 1, 2) + 1;
        return;
    }
    if (command[1] >= (opcode & WRITES_TMS ? MAX_TMS_BITS : 8))
        breach(breaches, "FTDI: opcode 0x%02x cannot shift %u bits", opcode, command[1] + 1);
    if (opcode & WRITES_TMS)
        set_level(mpsse, TDI, command[2] >> 7);
    shift(mpsse, opcode, writes(opcode) ? command[2] : 0, command[1] % 8 + 1, output);
}

static void refuse(Mpsse *mpsse, uint8_t opcode, GByteArray *output)
{
    if (opcode != ECHO_AA && opcode != ECHO_AB)
        breach(mpsse->bench->breaches, "FTDI: this chip has no command 0x%02x", opcode);
    g_byte_array_append(output, (uint8_t[]){BAD_COMMAND, opcode}, 2);
}

static bool is_too_new(const Mpsse *mpsse, uint8_t opcode)
{
    return !mpsse->is_h_series && opcode >= FAST_CLOCK;
}

static void run_command(Mpsse *mpsse, const uint8_t *command, GByteArray *output)
{
    uint8_t opcode = command[0];
    switch (opcode) {
    case SET_LOW_PINS:
    case SET_HIGH_PINS:
        set_pins(mpsse, opcode == SET_HIGH_PINS ? 8 : 0, command[1], command[2]);
        break;
    case GET_LOW_PINS:
    case GET_HIGH_PINS:
        append_le(output, 1, mpsse_pins(mpsse) >> (opcode == GET_HIGH_PINS ? 8 : 0));
        break;
    case LOOPBACK_ON:
    case LOOPBACK_OFF:
        mpsse->loopback = opcode == LOOPBACK_ON;
        break;
    case SEND_IMMEDIATE:
        mpsse->send_now = true;
        break;
    case SET_DIVISOR:
        mpsse->divisor = load_le(command + 1, 2);
        apply_clock(mpsse);
        break;
    case FAST_CLOCK:
    case SLOW_CLOCK:
        mpsse->fast_clock = opcode == FAST_CLOCK;
        apply_clock(mpsse);
        break;
    case THREE_PHASES:
    case TWO_PHASES:
        mpsse->three_phases = opcode == THREE_PHASES;
        apply_clock(mpsse);
        break;
    case CLOCK_BITS:
        shift(mpsse, 0, 0, command[1] % 8 + 1, output);
        break;
    case CLOCK_BYTES:
        mpsse->opcode = 0;
        mpsse->remaining = load_le(command + 1, 2) + 1;
        break;
    case ADAPTIVE_CLOCK_OFF:
        break;
    default:
        refuse(mpsse, opcode, output);
    }
}

static size_t command_size(const Mpsse *mpsse, uint8_t opcode)
{
    if (is_shift(opcode))
        return opcode & COUNTS_BITS && !writes(opcode) ? 2 : 3;
    if (is_too_new(mpsse, opcode))
        return 1;
    switch (opcode) {
    case SET_LOW_PINS:
    case SET_HIGH_PINS:
    case SET_DIVISOR:
    case CLOCK_BYTES:
        return 3;
    case CLOCK_BITS:
        return 2;
    default:
        return 1;
    }
}

bool mpsse_can_step(const Mpsse *mpsse, const uint8_t *input, size_t size)
{
    if (mpsse->remaining)
        return size || !writes(mpsse->opcode);
    return size && size >= command_size(mpsse, input[0]);
}

size_t mpsse_step(Mpsse *mpsse, const uint8_t *input, GByteArray *output)
{
    if (mpsse->remaining) {
        mpsse->remaining--;
        shift(mpsse, mpsse->opcode, writes(mpsse->opcode) ? input[0] : 0, 8, output);
        return writes(mpsse->opcode);
    }
    if (is_shift(input[0]))
        start_shift(mpsse, input, output);
    else if (is_too_new(mpsse, input[0]))
        refuse(mpsse, input[0], output);
    else
        run_command(mpsse, input, output);
    return command_size(mpsse, input[0]);
}
