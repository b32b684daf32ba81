/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples for an Inspector, which needs the core halted until it has seen enough. One exchange
 * resumes the core, lets it run for a while, halts it and brings the registers. So a sample takes
 * one round trip, and those that the inspector makes.
 */
#include "target/cortex_m/halting.h"

#define TIMING_TRIES 4

/* How quickly the expected stop follows the measured ones. */
#define RECENT_STOPS 8

/* Of a register: its selector, DHCSR and DCRDR, and fetching the last read's result. */
#define TRANSFERS_PER_REGISTER 4

/* From a resume to the next halt: DHCSR, fetching that, and the request. */
#define TRANSFERS_TO_HALT 3

/* One halt. */
typedef struct {
    uint32_t status_before;
    bool ours;
    unsigned count;                             /* of the values that came with it */
    uint64_t values[1 + MOST_LIKELY_REGISTERS]; /* the PC, then the inspector's */
    unsigned reading;                           /* of the watched words, in the burst */
    Nanoseconds since;                          /* by the host's clock, less the way to the probe */
} Stop;

static size_t ask_for_register(Batch *batch, unsigned selector)
{
    batch_write(batch, DCRSR, selector);
    size_t status = batch_read(batch, DHCSR);
    batch_read(batch, DCRDR);
    return status;
}

/* False if the core was not ready for that. */
static bool take_register(CortexM *core, const Batch *batch, size_t index, uint64_t *value)
{
    uint32_t status = batch_word(batch, index);
    cortex_m_note_status(core, status);
    *value = batch_word(batch, index + 1);
    return (status & S_HALT) && (status & S_REGRDY);
}

static void distrust(Halting *halting)
{
    if (halting->prompt_samples >= halting->probation)
        halting->probation = MIN(2 * halting->probation, G_MAXINT);
    halting->prompt_samples = 0;
}

/* What made the core halt, and then the watched words. */
static size_t ask_for_events(const Source *source, Batch *batch)
{
    size_t index = batch_read(batch, DFSR);
    source_read_watched(source, batch);
    return index;
}

/*
 * When the core halted. Counting back from the reply assumes the quickest link, and counting on
 * from the request assumes that the probe's pause is exact. So one corrects the other, within
 * reason.
 */
static Nanoseconds estimate_start(const Halting *halting, Nanoseconds planned, unsigned transfers)
{
    Nanoseconds latest = clock_now() - halting->round_trip - transfers * halting->transfer_time;
    return CLAMP(planned, latest - halting->round_trip, latest);
}

/* Adds to `batch`, and runs it. A core that has proved prompt is asked for its registers too. */
static bool halt(Halting *halting, Burst *burst, Batch *batch, Nanoseconds pause, Stop *stop,
                 GError **error)
{
    CortexM *core = cortex_m(halting->source.target);
    const Inspector *inspector = halting->source.inspector;
    unsigned count =
        halting->prompt_samples >= halting->probation ? 1 + inspector->likely_count : 0;
    batch_pause(batch, pause);
    size_t before = batch_read(batch, DHCSR);
    batch_write(batch, DHCSR, DHCSR_HALT);
    size_t too_soon =
        batch_read(batch, DHCSR); /* a write acts late in its transfer, a read early */
    size_t after = batch_read(batch, DHCSR);
    for (unsigned i = 0; i < count; i++)
        ask_for_register(batch, i == 0 ? SELECT_PC : inspector->likely[i - 1]->id);
    size_t events = ask_for_events(&halting->source, batch);
    halting->may_have_left_halted = true;
    Nanoseconds planned = clock_now() + pause + TRANSFERS_TO_HALT * halting->transfer_time;
    if (!mem_ap_run(core->ap, batch, error))
        return false;

    unsigned transfers = 1 + (count + 1) * TRANSFERS_PER_REGISTER +
                         source_watched_words(&halting->source) * TRANSFERS_PER_WATCHED_WORD;
    stop->since = estimate_start(halting, planned, transfers);
    stop->status_before = batch_word(batch, before);
    cortex_m_note_status(core, stop->status_before | batch_word(batch, too_soon) |
                                   batch_word(batch, after));
    bool halted = batch_word(batch, after) & S_HALT, prompt = halted;
    for (unsigned i = 0; i < count; i++)
        prompt &= take_register(core, batch, after + 1 + 2 * (size_t)i, &stop->values[i]);
    stop->count = prompt ? count : 0;
    halting->prompt_samples += count == 0;

    /* A reset withdraws the request, and then no halt is coming. */
    uint32_t last_status = batch_word(batch, count ? events - 2 : after);
    if (core->reset_seen && !(last_status & C_HALT))
        return true;

    g_autoptr(Batch) again = NULL;
    if (!prompt) {
        distrust(halting);
        batch = again = batch_new();
        events = ask_for_events(&halting->source, batch);
        if (!cortex_m_await(core, S_HALT | S_REGRDY, "halt", error) ||
            !mem_ap_run(core->ap, batch, error))
            return false;
    }
    stop->ours =
        !(stop->status_before & S_HALT) && !(batch_word(batch, events) & DFSR_NOT_REQUESTED);
    stop->reading = source_keep_reading(&halting->source, burst, batch, events + 1);
    return true;
}

/* Also tells whether the core is quick enough for its registers to be read in a row. */
static bool read_pc(Halting *halting, uint64_t *pc, GError **error)
{
    CortexM *core = cortex_m(halting->source.target);
    g_autoptr(Batch) batch = batch_new();
    size_t index = ask_for_register(batch, SELECT_PC);
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    if (take_register(core, batch, index, pc))
        return true;
    halting->prompt_samples = 0;
    uint32_t value;
    if (!cortex_m_await(core, S_HALT | S_REGRDY, "transfer a register", error) ||
        !mem_ap_read_word(core->ap, DCRDR, &value, error))
        return false;
    *pc = value;
    return true;
}

/* Sets *ours if the halt was. burst->batch then begins with the resume. */
static bool take_sample(Halting *halting, Burst *burst, Nanoseconds pause, bool *ours,
                        GError **error)
{
    Source *source = &halting->source;
    g_autoptr(Batch) batch = g_steal_pointer(&burst->batch);
    burst->batch = batch_new();
    Stop stop = {0};
    if (!halt(halting, burst, batch, pause, &stop, error))
        return false;
    *ours = halting->may_have_left_halted = stop.ours;
    if (!stop.ours)
        return true;

    burst->halts++;
    if (stop.count == 0 && !read_pc(halting, &stop.values[0], error))
        return false;
    Sample sample = {stop.values[0] & ~1u, .has_pc = true, .asleep = stop.status_before & S_SLEEP,
                     .before = stop.reading, .after = stop.reading};
    if (!source->inspector->inspect(source->inspector, stop.count ? stop.values + 1 : NULL, &sample,
                                    error))
        return false;
    burst_add_sample(burst, sample);
    batch_write(burst->batch, DHCSR, DHCSR_RUN);

    Nanoseconds stopped = clock_now() - stop.since;
    burst->stopped += stopped;
    source->stop_time += (stopped - source->stop_time) / RECENT_STOPS;
    source->sample_time = source->stop_time;
    return true;
}

static bool take_samples(Halting *halting, Burst *burst, GError **error)
{
    CortexM *core = cortex_m(halting->source.target);
    cortex_m_begin_burst(burst);
    for (unsigned i = 0; i < burst->clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        for (unsigned n = 0; n < cluster->count; n++) {
            bool ours;
            if (!take_sample(halting, burst, n == 0 ? cluster->pause : 0, &ours, error))
                return false;
            if (!ours) {
                burst_cut_short(burst, burst->samples->len);
                return true;
            }
        }
    }
    cortex_m_add_trailer(core, burst);
    if (!mem_ap_run(core->ap, burst->batch, error))
        return false;
    halting->may_have_left_halted = false;
    Trailer trailer = cortex_m_take_trailer(core, burst);
    burst->unsettled |= (trailer.status & C_HALT) || !(trailer.status & C_DEBUGEN);
    return true;
}

bool cortex_m_collect_inspected(Halting *halting, Burst *burst, GError **error)
{
    if (halting->unsettled) { /* by the burst before this one */
        burst_cut_short(burst, 0);
        return true;
    }
    bool taken = take_samples(halting, burst, error);
    burst->lost = !taken && burst->samples->len < burst->count;
    halting->unsettled = !taken || burst->unsettled;
    return taken;
}

bool cortex_m_settle_for_inspector(Halting *halting, GError **error)
{
    Source *source = &halting->source;
    halting->unsettled = source->one_by_one = false;
    if (halting->round_trip)
        return true;
    Nanoseconds shortest = INT64_MAX;
    for (unsigned i = 0; i < TIMING_TRIES; i++) {
        Nanoseconds start = clock_now();
        uint32_t status;
        if (!cortex_m_read_status(cortex_m(source->target), &status, error))
            return false;
        shortest = MIN(shortest, clock_now() - start);
    }
    halting->round_trip = MAX(shortest, 1);
    source->sample_time = source->stop_time = 3 * halting->round_trip;
    return true;
}
