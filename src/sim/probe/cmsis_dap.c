/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/dap_command.h"

enum {
    ID_TRANSFER_ABORT = 0x07,
    ID_FIRST_SWO = 0x17,
    ID_LAST_SWO = 0x1c,
    ID_QUEUE_COMMANDS = 0x7e,
    ID_EXECUTE_COMMANDS = 0x7f,
    ID_INVALID = 0xff,
};

enum {
    INFO_VENDOR = 0x01,
    INFO_PRODUCT = 0x02,
    INFO_SERIAL = 0x03,
    INFO_PROTOCOL_VERSION = 0x04,
    INFO_CAPABILITIES = 0xf0,
    INFO_SWO_BUFFER_SIZE = 0xfd,
    INFO_PACKET_COUNT = 0xfe,
    INFO_PACKET_SIZE = 0xff,
};

enum {
    CAN_SWD = 1 << 0,
    CAN_JTAG = 1 << 1,
    CAN_SWO_UART = 1 << 2,
    CAN_ATOMIC = 1 << 4
};

enum {
    PORT_DEFAULT,
    PORT_SWD,
    PORT_JTAG,
    PORT_FAILED = 0
};

enum {
    PIN_SWCLK = 1 << 0,
    PIN_SWDIO = 1 << 1,
    PIN_TDI = 1 << 2,
    PIN_TDO = 1 << 3,
    PIN_NTRST = 1 << 5,
    PIN_NRESET = 1 << 7,
    LATCHED_PINS = PIN_SWCLK | PIN_SWDIO | PIN_TDI,
};

/* The byte that starts each part of DAP_JTAG_Sequence and DAP_SWD_Sequence. */
enum {
    SEQUENCE_CLOCKS = 0x3f,
    SEQUENCE_TMS = 1 << 6,
    SEQUENCE_CAPTURE = 1 << 7
};

enum {
    DEFAULT_CLOCK_HERTZ = 1000000,
    FORGOTTEN_CLOCK_HERTZ = 168000,
    DEFAULT_WAIT_RETRIES = 100
};

static void put_text(CmsisDap *dap, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    dap_put(dap, 1, size);
    g_byte_array_append(dap->response, (const uint8_t *)text, size);
}

static void put_number(CmsisDap *dap, unsigned size, unsigned value)
{
    dap_put(dap, 1, size);
    dap_put(dap, size, value);
}

static void info(CmsisDap *dap)
{
    const CmsisDapModel *model = &dap->model;
    const CmsisDapFirmware *firmware = &model->firmware;
    bool claims_atomic = !firmware->lacks_atomic_commands || firmware->claims_atomic_commands;
    switch (dap_take(dap, 1)) {
    case INFO_VENDOR:
        put_text(dap, model->vendor);
        break;
    case INFO_PRODUCT:
        put_text(dap, model->product);
        break;
    case INFO_SERIAL:
        put_text(dap, model->serial);
        break;
    case INFO_PROTOCOL_VERSION:
        put_text(dap, firmware->protocol_version);
        break;
    case INFO_CAPABILITIES:
        put_number(dap, 1,
                   CAN_SWD | (firmware->lacks_jtag ? 0 : CAN_JTAG) |
                       (firmware->has_swo ? CAN_SWO_UART : 0) | (claims_atomic ? CAN_ATOMIC : 0));
        break;
    case INFO_SWO_BUFFER_SIZE:
        put_number(dap, firmware->has_swo ? 4 : 0, DAP_SWO_BUFFER_SIZE);
        break;
    case INFO_PACKET_COUNT:
        put_number(dap, 1, model->packet_count);
        break;
    case INFO_PACKET_SIZE:
        put_number(dap, 2, model->packet_size);
        break;
    default:
        put_text(dap, NULL);
    }
}

static void host_status(CmsisDap *dap)
{
    bool known_light = dap_take(dap, 1) <= 1;
    dap_take(dap, 1);
    dap_put_status(dap, known_light);
}

/* Setting the pins up, or turning them off, lets go of both resets. */
static void set_mode(CmsisDap *dap, DpMasterMode mode)
{
    dap->master.mode = mode;
    dap->pins = LATCHED_PINS;
    wire_set_srst(dap->bench->wire, false);
    wire_set_trst(dap->bench->wire, false);
}

static void connect_port(CmsisDap *dap)
{
    unsigned port = dap_take(dap, 1);
    if (port == PORT_DEFAULT)
        port = PORT_SWD;
    if (port == PORT_SWD || (port == PORT_JTAG && !dap->model.firmware.lacks_jtag))
        set_mode(dap, port == PORT_SWD ? DP_MASTER_SWD : DP_MASTER_JTAG);
    else
        port = PORT_FAILED;
    dap_put(dap, 1, port);
}

static void disconnect_port(CmsisDap *dap)
{
    set_mode(dap, DP_MASTER_OFF);
    dap->stuck = false;
    dap_put_status(dap, true);
}

static void transfer_configure(CmsisDap *dap)
{
    dap->master.idle_clocks = dap_take(dap, 1);
    dap->master.wait_retries = dap_take(dap, 2);
    dap->match_retries = dap_take(dap, 2);
    dap_put_status(dap, true);
}

static void write_abort(CmsisDap *dap)
{
    bool connected = dap_take_tap(dap);
    uint32_t value = dap_take(dap, 4);
    if (connected)
        dp_master_write_abort(&dap->master, value);
    dap_put_status(dap, connected);
}

static void delay(CmsisDap *dap)
{
    double microseconds = dap_take(dap, 2) * (1 + dap->model.firmware.delay_excess);
    wire_wait(dap->bench->wire, (SimTime)(microseconds * MICROSECOND));
    dap_put_status(dap, true);
}

static void reset_target(CmsisDap *dap)
{
    dap_put_status(dap, true);
    dap_put(dap, 1, false); /* the probe has no sequence for this device */
}

/* One clock with the levels in `pins`. Returns the level on the line that the board answers on. */
static bool pulse(CmsisDap *dap, bool drives_swdio)
{
    Wire *wire = dap->bench->wire;
    bool high = dap->pins & PIN_SWDIO;
    dap->pins |= PIN_SWCLK;
    switch (dap->master.mode) {
    case DP_MASTER_JTAG:
        return wire_jtag_clock(wire, high, dap->pins & PIN_TDI);
    case DP_MASTER_SWD:
        return wire_swd_clock(wire, !drives_swdio ? SWDIO_RELEASED : high ? SWDIO_HIGH : SWDIO_LOW);
    default:
        breach(dap->bench->breaches, "CMSIS-DAP: the pins are off until DAP_Connect");
        return true;
    }
}

static void set_pin(CmsisDap *dap, unsigned pin, bool high)
{
    dap->pins = high ? dap->pins | pin : dap->pins & ~pin;
}

static void swj_pins(CmsisDap *dap)
{
    Wire *wire = dap->bench->wire;
    unsigned levels = dap_take(dap, 1), chosen = dap_take(dap, 1);
    dap_take(dap, 4); /* how long the pins may take to settle; these do at once */

    bool rises = chosen & levels & ~dap->pins & PIN_SWCLK;
    dap->pins = ((dap->pins & ~chosen) | (levels & chosen)) & LATCHED_PINS;
    if (rises)
        pulse(dap, true);
    if (chosen & PIN_NTRST)
        wire_set_trst(wire, !(levels & PIN_NTRST));
    if (chosen & PIN_NRESET)
        wire_set_srst(wire, !(levels & PIN_NRESET));
    dap_put(dap, 1,
            dap->pins | (wire_tdo(wire) ? PIN_TDO : 0) | (wire_trst(wire) ? 0 : PIN_NTRST) |
                (wire_srst(wire) ? 0 : PIN_NRESET));
}

static void set_clock(CmsisDap *dap, uint32_t hertz)
{
    uint32_t limit = dap->model.max_clock_hertz;
    if (dap->model.firmware.round_clock)
        hertz = dap->model.firmware.round_clock(hertz);
    dap->clock_hertz = limit ? MIN(hertz, limit) : hertz;
}

static void swj_clock(CmsisDap *dap)
{
    uint32_t hertz = dap_take(dap, 4);
    if (hertz) {
        set_clock(dap, hertz);
        wire_set_clock(dap->bench->wire, dap->clock_hertz);
    }
    dap_put_status(dap, hertz);
}

/* Clocks the request's next bits out on `pin`, or lets go of SWDIO if `pin` is 0. */
static void run_sequence(CmsisDap *dap, unsigned clocks, unsigned pin, bool capture)
{
    for (unsigned done = 0; done < clocks; done += 8) {
        unsigned out = pin ? dap_take(dap, 1) : 0, in = 0;
        for (unsigned i = 0; i < MIN(clocks - done, 8) && !dap->cut_short; i++) {
            set_pin(dap, pin, out >> i & 1);
            in |= pulse(dap, pin) << i;
        }
        if (capture)
            dap_put(dap, 1, in);
    }
}

static void swj_sequence(CmsisDap *dap)
{
    unsigned clocks = dap_take(dap, 1);
    run_sequence(dap, clocks ? clocks : 256, PIN_SWDIO, false);
    if (dap->model.firmware.forgets_clock)
        set_clock(dap, FORGOTTEN_CLOCK_HERTZ);
    dap_put_status(dap, true);
}

static unsigned sequence_clocks(unsigned part)
{
    return part & SEQUENCE_CLOCKS ? part & SEQUENCE_CLOCKS : 64;
}

static void swd_sequence(CmsisDap *dap)
{
    dap_put_status(dap, true);
    for (unsigned parts = dap_take(dap, 1); parts; parts--) {
        unsigned part = dap_take(dap, 1);
        bool input = part & SEQUENCE_CAPTURE;
        run_sequence(dap, sequence_clocks(part), input ? 0 : PIN_SWDIO, input);
    }
}

static void swd_configure(CmsisDap *dap)
{
    unsigned setting = dap_take(dap, 1);
    dap->master.framing =
        (SwdFraming){.turnaround = (setting & 3) + 1, .always_data_phase = setting & 4};
    dap_put_status(dap, true);
}

static void jtag_sequence(CmsisDap *dap)
{
    dap_put_status(dap, !dap->model.firmware.lacks_jtag);
    for (unsigned parts = dap_take(dap, 1); parts; parts--) {
        unsigned part = dap_take(dap, 1), clocks = sequence_clocks(part);
        if (!dap->model.firmware.lacks_jtag) {
            set_pin(dap, PIN_SWDIO, part & SEQUENCE_TMS);
            run_sequence(dap, clocks, PIN_TDI, part & SEQUENCE_CAPTURE);
        } else {
            dap_take(dap, (clocks + 7) / 8);
        }
    }
}

static void jtag_configure(CmsisDap *dap)
{
    unsigned count = dap_take(dap, 1);
    bool fits = count <= DP_MASTER_MAX_TAPS;
    if (!fits)
        breach(dap->bench->breaches, "CMSIS-DAP: the probe has room for %d TAPs",
               DP_MASTER_MAX_TAPS);
    for (unsigned i = 0; i < count; i++)
        dap->master.ir_lengths[i % DP_MASTER_MAX_TAPS] = dap_take(dap, 1);
    dap->master.tap_count = fits ? count : 0;
    dap_put_status(dap, !dap->model.firmware.lacks_jtag);
}

static void jtag_idcode(CmsisDap *dap)
{
    bool possible = dap_take_tap(dap) && dap->master.mode == DP_MASTER_JTAG;
    dap_put_status(dap, possible);
    if (possible)
        dap_put(dap, 4, dp_master_read_idcode(&dap->master));
}

static void (*const commands[UINT8_MAX + 1])(CmsisDap *dap) = {
    [0x00] = info,
    [0x01] = host_status,
    [0x02] = connect_port,
    [0x03] = disconnect_port,
    [0x04] = transfer_configure,
    [0x05] = dap_transfer,
    [0x06] = dap_transfer_block,
    [0x08] = write_abort,
    [0x09] = delay,
    [0x0a] = reset_target,
    [0x10] = swj_pins,
    [0x11] = swj_clock,
    [0x12] = swj_sequence,
    [0x13] = swd_configure,
    [0x14] = jtag_sequence,
    [0x15] = jtag_configure,
    [0x16] = jtag_idcode,
    [0x17] = dap_swo_transport,
    [0x18] = dap_swo_mode,
    [0x19] = dap_swo_baudrate,
    [0x1a] = dap_swo_control,
    [0x1b] = dap_swo_status,
    [0x1c] = dap_swo_data,
    [0x1d] = swd_sequence,
};

static bool knows(const CmsisDap *dap, unsigned id)
{
    if (id >= ID_FIRST_SWO && id <= ID_LAST_SWO)
        return dap->model.firmware.has_swo;
    return commands[id] &&
           !(commands[id] == swd_sequence && dap->model.firmware.lacks_swd_sequence);
}

static void run_command(CmsisDap *dap)
{
    unsigned id = dap_take(dap, 1);
    bool known = knows(dap, id);
    dap_put(dap, 1, known ? id : ID_INVALID);
    if (known)
        commands[id](dap);
}

static bool is_atomic(const CmsisDap *dap, uint8_t id)
{
    return !dap->model.firmware.lacks_atomic_commands &&
           (id == ID_QUEUE_COMMANDS || id == ID_EXECUTE_COMMANDS);
}

static void run_packet(CmsisDap *dap, HostLink *link, const uint8_t *request, size_t size)
{
    Breaches *breaches = dap->bench->breaches;
    unsigned limit = dap->model.packet_size;
    if (size > limit)
        breach(breaches, "CMSIS-DAP: request 0x%02x exceeds %u bytes", request[0], limit);
    dap->next = request;
    dap->end = request + MIN(size, limit);
    dap->cut_short = dap->overshot = false;
    g_byte_array_set_size(dap->response, 0);

    host_link_begin(link);
    wire_set_clock(dap->bench->wire, dap->clock_hertz); /* another probe may share the wire */
    unsigned count = 1;
    if (is_atomic(dap, request[0])) {
        count = dap_take(dap, 2) >> 8;
        dap_put(dap, 1, ID_EXECUTE_COMMANDS);
        dap_put(dap, 1, count);
    }
    for (; count && !dap->cut_short; count--) {
        if (dap->overshot)
            breach(breaches,
                   "CMSIS-DAP: this firmware misreads what follows a failed DAP_Transfer");
        run_command(dap);
    }

    if (dap->cut_short)
        breach(breaches, "CMSIS-DAP: request 0x%02x is cut short", request[0]);
    if (dap->response->len > limit)
        breach(breaches, "CMSIS-DAP: the response to 0x%02x exceeds %u bytes", request[0], limit);
    host_link_end(link, dap->response->data, MIN(dap->response->len, limit));
}

void cmsis_dap_submit(CmsisDap *dap, HostLink *link, const uint8_t *request, size_t size)
{
    if (!size) {
        breach(dap->bench->breaches, "CMSIS-DAP: a request is empty");
        return;
    }
    if (request[0] == ID_TRANSFER_ABORT)
        return; /* transfers are over as soon as they arrive, so there is none to stop */
    if (request[0] == ID_QUEUE_COMMANDS && is_atomic(dap, request[0])) {
        g_queue_push_tail(&dap->held, g_bytes_new(request, size));
        if (dap->held.length < dap->model.packet_count)
            return;
        breach(dap->bench->breaches, "CMSIS-DAP: DAP_QueueCommands has filled every buffer");
        g_bytes_unref(g_queue_pop_tail(&dap->held));
    }
    while (dap->held.length) {
        g_autoptr(GBytes) held = g_queue_pop_head(&dap->held);
        run_packet(dap, link, g_bytes_get_data(held, NULL), g_bytes_get_size(held));
    }
    run_packet(dap, link, request, size);
}

CmsisDap *cmsis_dap_new(const Bench *bench, const CmsisDapModel *model)
{
    CmsisDap *dap = g_new0(CmsisDap, 1);
    dap->bench = bench;
    dap->model = *model;
    dap->master = (DpMaster){
        .wire = bench->wire,
        .framing = SWD_DEFAULT_FRAMING,
        .wait_retries = DEFAULT_WAIT_RETRIES,
    };
    dap->response = g_byte_array_new();
    set_clock(dap, DEFAULT_CLOCK_HERTZ);
    return dap;
}

void cmsis_dap_free(CmsisDap *dap)
{
    if (!dap)
        return;
    dap_swo_stop(dap);
    g_queue_clear_full(&dap->held, (GDestroyNotify)g_bytes_unref);
    g_byte_array_unref(dap->response);
    g_free(dap);
}

bool cmsis_dap_check_packets(unsigned size, unsigned count, GError **error)
{
    if (size >= CMSIS_DAP_MIN_PACKET && size <= CMSIS_DAP_MAX_PACKET && count <= UINT8_MAX)
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "a CMSIS-DAP probe holds up to %d packets of %d to %d bytes, not %u of %u",
                UINT8_MAX, CMSIS_DAP_MIN_PACKET, CMSIS_DAP_MAX_PACKET, count, size);
    return false;
}
