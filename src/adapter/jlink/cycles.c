/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cycles as bit vectors. The probe takes one call at a time, and the clock stops between two. */
#include "adapter/jlink/probe.h"
#include "adapter/usb_frames.h"

/* No transfer has this many idle cycles in a row: they are a delay. */
#define DELAY_CYCLES 128

/* Well within the time that a reply may take. */
#define LONGEST_CALL (SECOND / 2)

static bool shift_jtag(JLink *link, Clocks *clocks, size_t position, size_t count, GError **error)
{
    uint8_t tms[JLINK_VECTOR_SIZE], tdi[JLINK_VECTOR_SIZE], tdo[JLINK_VECTOR_SIZE];
    clocks_pack(clocks, position, count, CLOCK_TMS, tms);
    clocks_pack(clocks, position, count, CLOCK_OUT, tdi);
    if (!jlink_shift(link, tms, tdi, tdo, count, error))
        return false;
    clocks_unpack(clocks, position, count, tdo);
    return true;
}

static bool shift_swd(JLink *link, Clocks *clocks, size_t position, size_t count, GError **error)
{
    uint8_t driven[JLINK_VECTOR_SIZE], out[JLINK_VECTOR_SIZE], in[JLINK_VECTOR_SIZE];
    clocks_pack(clocks, position, count, CLOCK_RELEASE, driven);
    for (size_t i = 0; i < (count + 7) / 8; i++)
        driven[i] = ~driven[i];
    clocks_pack(clocks, position, count, CLOCK_OUT, out);
    if (!jlink_shift(link, driven, out, in, count, error))
        return false;
    /* A J-Link reads SWDIO after each rising edge, so it sees what belongs to the next cycle. */
    clocks_unpack(clocks, position + 1, MIN(count, clocks->cycles->len - position - 1), in);
    return true;
}

/* The last point of `cycles` that lies within a delay, or 0. A halted core cannot wait there. */
static size_t end_in_delay(const uint8_t *cycles, size_t count)
{
    size_t idle = 0;
    for (size_t at = count; at > 0; at--) {
        idle =
            cycles[at - 1] & (CLOCK_OUT | CLOCK_TMS | CLOCK_RELEASE | CLOCK_CAPTURE) ? 0 : idle + 1;
        if (idle == DELAY_CYCLES)
            return at - 1 + idle;
    }
    return 0;
}

/* Between calls the probe may drive SWDIO, so one must not end while the chip does. */
static size_t end_while_driving(const uint8_t *cycles, size_t count)
{
    size_t end = count;
    while (end > 0 && cycles[end - 1] & CLOCK_RELEASE)
        end--;
    return end > 0 ? end : count;
}

static size_t call_length(const JLink *link, const Clocks *clocks, size_t position)
{
    const uint8_t *cycles = clocks->cycles->data + position;
    size_t count = MIN(link->max_cycles, adapter_cycles_in(&link->adapter, LONGEST_CALL));
    if (clocks->sampling)
        count = fit_to_frames(count, 1.0 / link->adapter.clock_hz, link->device->frame);
    if (count >= clocks->cycles->len - position)
        return clocks->cycles->len - position;
    size_t in_delay = clocks->sampling ? 0 : end_in_delay(cycles, count);
    return in_delay > 0 ? in_delay : end_while_driving(cycles, count);
}

static bool run_clocks(void *probe, void *job, GError **error)
{
    JLink *link = probe;
    Clocks *clocks = job;
    bool is_swd = link->adapter.transport == TRANSPORT_SWD;
    for (size_t at = 0, count; at < clocks->cycles->len; at += count) {
        count = call_length(link, clocks, at);
        if (!(is_swd ? shift_swd : shift_jtag)(link, clocks, at, count, error))
            return false;
    }
    return true;
}

static void submit(Adapter *adapter, Clocks *clocks)
{
    worker_submit(((JLink *)adapter)->worker, run_clocks, clocks, NULL);
}

static bool collect(Adapter *adapter, G_GNUC_UNUSED Clocks *clocks, GError **error)
{
    return worker_collect(((JLink *)adapter)->worker, error);
}

const ClockLevel jlink_clocks = {submit, collect};
