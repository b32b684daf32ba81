/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CMSIS-DAP's SWO commands, for a UART whose data the host fetches with DAP_SWO_Data. */
#include "sim/probe/dap_command.h"

enum {
    TRANSPORT_DATA_COMMAND = 1,
    MODE_UART = 1,
    TRACE_ACTIVE = 1 << 0,
    TRACE_OVERRUN = 1 << 7,
    DATA_HEADER = 4,

    /* The baud rate is this clock over a whole number. */
    UART_HERTZ = 48000000,
    SMALLEST_DIVISOR = 8,
};

static SwoLine *line(const CmsisDap *dap)
{
    return wire_swo(dap->bench->wire);
}

void dap_swo_stop(CmsisDap *dap)
{
    if (dap->swo.active)
        swo_line_stop_listening(line(dap));
    dap->swo.active = false;
}

void dap_swo_transport(CmsisDap *dap)
{
    unsigned transport = dap_take(dap, 1);
    bool possible = !dap->swo.active && transport <= TRANSPORT_DATA_COMMAND;
    if (possible)
        dap->swo.fetched = transport == TRANSPORT_DATA_COMMAND;
    dap_put_status(dap, possible);
}

void dap_swo_mode(CmsisDap *dap)
{
    unsigned mode = dap_take(dap, 1);
    dap_swo_stop(dap);
    dap->swo.is_uart = mode == MODE_UART;
    dap->swo.baud = 0;
    dap_put_status(dap, mode <= MODE_UART);
}

void dap_swo_baudrate(CmsisDap *dap)
{
    uint32_t wanted = dap_take(dap, 4);
    dap_swo_stop(dap);
    dap->swo.baud = 0;
    if (wanted && dap->swo.is_uart)
        dap->swo.baud = UART_HERTZ / MAX((UART_HERTZ + wanted / 2) / wanted, SMALLEST_DIVISOR);
    dap_put(dap, 4, dap->swo.baud);
}

void dap_swo_control(CmsisDap *dap)
{
    bool start = dap_take(dap, 1) & TRACE_ACTIVE;
    if (!start) {
        dap_swo_stop(dap);
    } else if (dap->swo.baud && !dap->swo.active) {
        swo_line_listen(line(dap), dap->swo.baud, DAP_SWO_BUFFER_SIZE);
        dap->swo.active = true;
    }
    dap_put_status(dap, dap->swo.active == start);
}

/* Returns how many bytes wait. */
static size_t put_trace_status(CmsisDap *dap)
{
    bool overrun = swo_line_take_overrun(line(dap));
    dap_put(dap, 1, (dap->swo.active ? TRACE_ACTIVE : 0) | (overrun ? TRACE_OVERRUN : 0));
    return swo_line_count(line(dap), dap->bench->timeline->now);
}

void dap_swo_status(CmsisDap *dap)
{
    dap_put(dap, 4, put_trace_status(dap));
}

void dap_swo_data(CmsisDap *dap)
{
    size_t wanted = dap_take(dap, 2), count = put_trace_status(dap);
    count = dap->swo.fetched ? MIN(MIN(count, wanted), dap->model.packet_size - DATA_HEADER) : 0;
    dap_put(dap, 2, count);
    size_t end = dap->response->len;
    g_byte_array_set_size(dap->response, end + count);
    swo_line_take(line(dap), dap->response->data + end, count);
}
