/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Raw clock cycles as CMSIS-DAP sequence commands. */
#include "adapter/cmsis_dap/probe.h"

enum {
    LONGEST_RUN = 64, /* sent as 0 */
    RUN_TMS = 1 << 6,
    RUN_CAPTURE = 1 << 7,       /* under SWD also: nothing is sent */
    LONGEST_SWJ_SEQUENCE = 256, /* sent as 0 */
    HEADER_SIZE = 2,
    COUNT_AT = 1,
};

/* The flags that must stay the same throughout a run of each command. */
static uint8_t run_mask(uint8_t id)
{
    return id == DAP_JTAG_SEQUENCE ? CLOCK_TMS | CLOCK_CAPTURE | CLOCK_DELAY : CLOCK_RELEASE;
}

static bool run_captures(uint8_t id, uint8_t cycle)
{
    return cycle & (id == DAP_JTAG_SEQUENCE ? CLOCK_CAPTURE : CLOCK_RELEASE);
}

static bool decode_runs(const Command *command, void *owner, const uint8_t *reply, size_t size,
                        GError **error)
{
    if (!reply_check_status(reply, error) || !reply_check_size(command, size, error))
        return false;
    Clocks *clocks = owner;
    const uint8_t id = reply[0], *bits = reply + HEADER_SIZE;
    for (size_t at = command->first, length; at < command->first + command->count; at += length) {
        length = clocks_run_length(clocks, at, run_mask(id), LONGEST_RUN);
        if (run_captures(id, clocks->cycles->data[at])) {
            clocks_unpack(clocks, at, length, bits);
            bits += (length + 7) / 8;
        }
    }
    return true;
}

/*
 * A delay takes a few bytes, where idle cycles would fill packet after packet. A core may stand
 * halted between two delays, so those cycles share the delay's packet if they fit. Returns how many
 * cycles the delay has.
 */
static size_t add_delay_cycles(Probe *probe, const Clocks *clocks, size_t start)
{
    size_t cycles = clocks_run_length(clocks, start, CLOCK_DELAY, SIZE_MAX);
    size_t size = DAP_DELAY_SIZE + HEADER_SIZE;
    for (size_t at = start + cycles, length;
         at < clocks->cycles->len && !(clocks->cycles->data[at] & CLOCK_DELAY); at += length) {
        length = clocks_run_length(clocks, at, run_mask(DAP_JTAG_SEQUENCE), LONGEST_RUN);
        size += 1 + (length + 7) / 8;
    }
    channel_make_room(probe->channel, size, size);
    probe_add_delay(probe, (Nanoseconds)cycles * SECOND / probe->adapter.clock_hz);
    return cycles;
}

static void add_runs(Probe *probe, uint8_t id, const Clocks *clocks)
{
    Channel *channel = probe->channel;
    Command *open = NULL;
    for (size_t at = 0, length; at < clocks->cycles->len; at += length) {
        if (clocks->cycles->data[at] & CLOCK_DELAY) {
            length = add_delay_cycles(probe, clocks, at);
            open = NULL;
            continue;
        }
        length = clocks_run_length(clocks, at, run_mask(id), LONGEST_RUN);
        uint8_t cycle = clocks->cycles->data[at];
        bool captures = run_captures(id, cycle);
        size_t bytes = (length + 7) / 8;
        size_t run_size = 1 + (captures && id == DAP_SWD_SEQUENCE ? 0 : bytes);
        size_t reply_size = captures ? bytes : 0;

        uint8_t request[HEADER_SIZE + 1 + LONGEST_RUN / 8] = {id, 1};
        uint8_t *run = request + HEADER_SIZE;
        run[0] =
            length % LONGEST_RUN | (cycle & CLOCK_TMS ? RUN_TMS : 0) | (captures ? RUN_CAPTURE : 0);
        clocks_pack(clocks, at, length, CLOCK_OUT, run + 1);

        if (!open || !channel_extend(channel, COUNT_AT, run, run_size, reply_size)) {
            open = channel_add(channel, request, HEADER_SIZE + run_size, HEADER_SIZE + reply_size,
                               decode_runs);
            open->first = at;
        }
        open->count += length;
    }
}

/* Firmware older than protocol 1.2 has this command alone for SWD, and it can only send. */
static void add_swj_sequences(Probe *probe, const Clocks *clocks)
{
    for (size_t at = 0; at < clocks->cycles->len; at += LONGEST_SWJ_SEQUENCE) {
        size_t length = MIN(clocks->cycles->len - at, LONGEST_SWJ_SEQUENCE);
        uint8_t request[HEADER_SIZE + LONGEST_SWJ_SEQUENCE / 8] = {DAP_SWJ_SEQUENCE,
                                                                   length % LONGEST_SWJ_SEQUENCE};
        clocks_pack(clocks, at, length, CLOCK_OUT, request + HEADER_SIZE);
        channel_add_simple(probe->channel, request, HEADER_SIZE + (length + 7) / 8);
    }
    probe->wire_hz = 0; /* EDBG falls back to a slow clock in this command */
}

static void submit(Adapter *adapter, Clocks *clocks)
{
    Probe *probe = (Probe *)adapter;
    channel_begin(probe->channel, clocks);
    if (adapter->transport == TRANSPORT_SWD) /* a line reset, after which another port may answer */
        probe->addressing = (Addressing){0};
    probe_reconnect(probe);
    probe_use_clock(probe, adapter->clock_hz);
    if (adapter->transport == TRANSPORT_JTAG)
        add_runs(probe, DAP_JTAG_SEQUENCE, clocks);
    else if (clocks_run_length(clocks, 0, CLOCK_RELEASE, SIZE_MAX) < clocks->cycles->len)
        add_runs(probe, DAP_SWD_SEQUENCE, clocks);
    else
        add_swj_sequences(probe, clocks);
    channel_submit(probe->channel);
}

static bool collect(Adapter *adapter, G_GNUC_UNUSED Clocks *clocks, GError **error)
{
    return probe_collect((Probe *)adapter, error);
}

const ClockLevel cmsis_dap_clocks = {submit, collect};
