/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples that the DWT takes by itself and sends over SWO. The engine fetches what has come.
 *
 * The DWT samples at multiples of 64 or 1024 of CYCCNT, and firmware is apt to keep step with
 * that. So each fetch picks one of two periods, and holds the counter for a random moment, which
 * shifts the grid against the program. A counter that firmware uses must not be held, so such
 * firmware is sampled through DWT_PCSR instead.
 */
#include "target/cortex_m/swo_path.h"
#include "target/cortex_m/swo_plan.h"
#include "trace/decoder.h"

#include <inttypes.h>

/* So that neither the hold nor the status read keeps step with USB frames. */
#define LONGEST_LEAD MILLISECOND
#define LONGEST_HOLD (20 * MICROSECOND)

/* From here a counter that firmware zeroes is seen to jump, however soon that happens. */
#define BORROWED_COUNTER_START 0x40000000u
#define LONGEST_STEP 0x20000000u

/*
 * Firmware may set CYCCNTENA during a capture, which cannot be seen, and would hang in its next
 * delay if the counter stopped. So it is left running. This pattern, in fields that are then
 * unused, tells the next capture who left it so.
 */
#define LEFT_RUNNING (DWT_CTRL_CYCCNTENA | 0xA5u << DWT_CTRL_POSTPRESET_SHIFT)
#define LEFT_RUNNING_MASK (DWT_CTRL_CYCCNTENA | DWT_CTRL_POSTPRESET | DWT_CTRL_POSTINIT)

#define COUNTER_IN_USE                                                                             \
    "the cycle counter is in use, so samples over SWO could keep step with the firmware's loops"

/* So many fetches in a row without a sample show that something is amiss. */
#define FETCHES_OF_SILENCE 400

/* What it takes to tell missing sleep packets from chance. */
#define LEAST_SIGNS_OF_SLEEP 12
#define STRAY_SLEEP_SHARE 0.1

#define DWT_CTRL_COUNTING (DWT_CTRL_PCSAMPLENA | DWT_CTRL_CYCEVTENA)
#define DWT_CTRL_OURS                                                                              \
    (DWT_CTRL_COUNTING | DWT_CTRL_CYCCNTENA | DWT_CTRL_POSTPRESET | DWT_CTRL_POSTINIT |            \
     DWT_CTRL_CYCTAP | DWT_CTRL_SYNCTAP | DWT_CTRL_EXCTRCENA)

typedef struct {
    CortexM *core;
    Adapter *adapter;
    TraceRequest request;
    SwoPlan plan;
    SwoPath path;
    GRand *random;

    uint32_t found_control, found_counter;
    bool borrows_counter; /* firmware has shown no interest in it */
    uint32_t counter;     /* its last reading */

    bool receiving;
    TraceDecoder *decoder;
    GArray *samples; /* TraceSample: of the fetch under way */
    uint64_t overruns, fetches, fetches_asleep;
    unsigned empty_fetches;
} Swo;

static void add_sample(void *context, const TraceSample *sample)
{
    Swo *swo = context;
    TraceSample kept = *sample;
    kept.exception = swo->request.exceptions ? sample->exception : TRACE_EXCEPTION_UNKNOWN;
    if (g_rand_double(swo->random) < swo->plan.kept)
        g_array_append_val(swo->samples, kept);
}

static uint32_t control_for(const Swo *swo, uint32_t period)
{
    return (swo->found_control & ~DWT_CTRL_OURS) | period | DWT_CTRL_CYCCNTENA |
           DWT_CTRL_SYNCTAP_FASTEST | DWT_CTRL_PCSAMPLENA |
           (swo->request.exceptions ? DWT_CTRL_EXCTRCENA : 0);
}

/* The timer's tap and start may be written only while it is off. */
static bool set_control(Swo *swo, uint32_t control, GError **error)
{
    uint32_t old;
    if (!mem_ap_read_word(swo->core->ap, DWT_CTRL, &old, error))
        return false;
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, DWT_CTRL, old & ~DWT_CTRL_COUNTING);
    batch_write(batch, DWT_CTRL, control & ~DWT_CTRL_COUNTING);
    batch_write(batch, DWT_CTRL, control);
    return mem_ap_run(swo->core->ap, batch, error);
}

static bool start_receiving(Swo *swo, GError **error)
{
    SwoLimits limits;
    unsigned baud;
    swo->receiving = adapter_swo_open(swo->adapter, &limits, error) &&
                     adapter_swo_set_baud(swo->adapter, swo->plan.baud, &baud, error) &&
                     adapter_swo_start(swo->adapter, error);
    return swo->receiving;
}

static bool prepare(void *stream, GError **error)
{
    Swo *swo = stream;
    return cortex_m_enable_trace(swo->core, error) && swo_path_apply(&swo->path, error) &&
           (swo->receiving || start_receiving(swo, error)) &&
           set_control(swo, control_for(swo, swo->plan.period), error);
}

static void delay_at_random(Swo *swo, Batch *batch, Nanoseconds longest)
{
    batch_delay(batch, g_rand_int_range(swo->random, 0, (int32_t)longest));
}

static void add_upkeep(void *stream, Batch *batch)
{
    Swo *swo = stream;
    bool varies = g_rand_double(swo->random) < SWO_VARIANT_SHARE;
    uint32_t control = control_for(swo, varies ? swo->plan.variant : swo->plan.period);

    delay_at_random(swo, batch, LONGEST_LEAD);
    if (swo->borrows_counter) {
        batch_write(batch, DWT_CTRL, control & ~DWT_CTRL_CYCCNTENA);
        delay_at_random(swo, batch, LONGEST_HOLD);
    }
    batch_write(batch, DWT_CTRL, control);
    batch_read(batch, ICSR);
}

static void check_counter(Swo *swo, CoreStatus *status)
{
    if (!status->has_cycles || !swo->borrows_counter)
        return;
    swo->borrows_counter = status->cycles - swo->counter <= LONGEST_STEP;
    swo->counter = status->cycles;
    status->has_cycles = false; /* the holds make it run slow */
}

/* A few sleep packets come even then, from the cycles before the clock stops. */
static bool clock_stops_in_sleep(const Swo *swo)
{
    if (swo->fetches_asleep < LEAST_SIGNS_OF_SLEEP)
        return false;
    const TraceTotals *totals = trace_decoder_totals(swo->decoder);
    double expected = (double)totals->samples * swo->fetches_asleep / swo->fetches;
    return expected >= LEAST_SIGNS_OF_SLEEP && totals->asleep < expected * STRAY_SLEEP_SHARE;
}

static const char *diagnose(const TraceTotals *totals)
{
    if (totals->bytes == 0)
        return "nothing arrives over SWO; check the wire, that the transport is SWD, and that the "
               "config's tpiu or swo object has a pre-enable event that turns the pin on";
    if (totals->samples == 0 || totals->garbled_bytes > totals->bytes / 2)
        return "SWO is garbled, as by a wrong baud rate; check -traceclk, and that the firmware "
               "does not change its clock";
    return NULL;
}

static void warn_of_silence(Swo *swo, const TraceTotals *before)
{
    const TraceTotals *totals = trace_decoder_totals(swo->decoder);
    swo->empty_fetches = totals->samples > before->samples ? 0 : swo->empty_fetches + 1;
    if (swo->empty_fetches == FETCHES_OF_SILENCE)
        g_warning("[%s] %s", swo->core->target.name,
                  diagnose(totals)
                      ?: "no samples arrive over SWO any more; the firmware may have "
                         "changed its clock, the pin or the trace registers");
}

static bool fetch_samples(void *stream, const uint32_t *icsr, CoreStatus *status,
                          StreamFetch *fetch, GError **error)
{
    Swo *swo = stream;
    check_counter(swo, status);
    swo->fetches++;
    swo->fetches_asleep += status->asleep;

    const TraceTotals *totals = trace_decoder_totals(swo->decoder);
    TraceTotals before = *totals;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bool overrun = false;
    swo->receiving = adapter_swo_read(swo->adapter, bytes, &overrun, error);

    swo->samples = fetch->samples;
    trace_decoder_feed(swo->decoder, bytes->data, bytes->len);
    if (overrun || !swo->receiving)
        trace_decoder_break(swo->decoder);
    swo->overruns += overrun;
    fetch->lost = trace_totals_lost(totals) - trace_totals_lost(&before) + overrun;

    /* Firmware may stay where it is for good, and no packet would then tell where that is. */
    if (swo->receiving && !fetch->lost && totals->exception_packets == before.exception_packets &&
        totals->samples > before.samples)
        trace_decoder_suggest_exception(swo->decoder, *icsr & ICSR_VECTACTIVE);
    warn_of_silence(swo, &before);
    fetch->unfit = swo->borrows_counter ? NULL : COUNTER_IN_USE;
    fetch->trouble = diagnose(totals);
    fetch->clock_stops_in_sleep = clock_stops_in_sleep(swo);
    return swo->receiving;
}

static void report(const Swo *swo)
{
    g_autofree char *origin = g_strdup_printf("[%s]", swo->core->target.name);
    trace_totals_warn(trace_decoder_totals(swo->decoder), origin);
    if (swo->overruns > 0)
        g_warning("%s the probe's SWO buffer ran full %" PRIu64 " times, and lost a stretch of "
                  "samples each time. Busy code fills it faster than sleep, so sleep reads too "
                  "high. Lower -rate",
                  origin, swo->overruns);
}

static bool restore(void *context, GError **error)
{
    Swo *swo = context;
    CortexM *core = swo->core;
    uint32_t control = swo->found_control;
    if (swo->fetches > 0)
        control = (control & ~LEFT_RUNNING_MASK) |
                  (swo->borrows_counter ? LEFT_RUNNING : DWT_CTRL_CYCCNTENA);
    return cortex_m_enable_trace(core, error) && set_control(swo, control, error) &&
           ((control & DWT_CTRL_CYCCNTENA) ||
            mem_ap_write_word(core->ap, DWT_CYCCNT, swo->found_counter, error)) &&
           swo_path_restore(&swo->path, error);
}

static bool close_stream(void *stream, GError **error)
{
    Swo *swo = stream;
    report(swo);
    bool closed = target_retry(restore, swo, error);
    closed &= cortex_m_release_trace(swo->core, closed ? error : NULL);
    if (swo->receiving && swo->adapter->is_open)
        adapter_swo_close(swo->adapter, NULL);
    trace_decoder_free(swo->decoder);
    g_rand_free(swo->random);
    g_free(swo);
    return closed;
}

static bool check(Target *target, GError **error)
{
    const CortexM *core = cortex_m(target);
    Adapter *adapter = mem_ap_adapter(core->ap);
    if (!core->has_cycle_counter || core->found_dwt_control & DWT_CTRL_NOTRCPKT)
        return fail(error, ERROR_UNSUPPORTED, "this core sends no PC samples over SWO");
    if (adapter->transport != TRANSPORT_SWD)
        return fail(error, ERROR_UNSUPPORTED, "SWO shares its pin with JTAG's TDO; select SWD");
    return adapter_swo_check(adapter, error);
}

static bool start_counter(Swo *swo, GError **error)
{
    MemAp *ap = swo->core->ap;
    return (swo->found_control & DWT_CTRL_CYCCNTENA) ||
           (mem_ap_write_word(ap, DWT_CYCCNT, swo->counter, error) &&
            mem_ap_write_word(ap, DWT_CTRL, swo->found_control | DWT_CTRL_CYCCNTENA, error));
}

/* Once check() has passed, ERROR_UNSUPPORTED means that DWT_PCSR should be used. */
static void *open_stream(Target *target, const TraceRequest *request, Nanoseconds *period,
                         GError **error)
{
    CortexM *core = cortex_m(target);
    if (!check(target, error) || !cortex_m_hold_trace(core, error))
        return NULL;
    uint32_t control, counter;
    if (!mem_ap_read_word(core->ap, DWT_CTRL, &control, error) ||
        !mem_ap_read_word(core->ap, DWT_CYCCNT, &counter, error)) {
        cortex_m_release_trace(core, NULL);
        return NULL;
    }
    bool counts = control & DWT_CTRL_CYCCNTENA;
    if (counts && (control & LEFT_RUNNING_MASK) != LEFT_RUNNING) {
        cortex_m_release_trace(core, NULL);
        error_set(error, ERROR_UNSUPPORTED, COUNTER_IN_USE);
        return NULL;
    }
    Swo *swo = g_new(Swo, 1);
    *swo = (Swo){
        .core = core,
        .adapter = mem_ap_adapter(core->ap),
        .request = *request,
        .random = g_rand_new_with_seed(g_random_int()),
        .found_control = control,
        .found_counter = counter,
        .borrows_counter = true,
        .counter = counts ? counter : BORROWED_COUNTER_START,
        .decoder = trace_decoder_new(add_sample, swo),
    };
    if (start_counter(swo, error) && swo_plan_make(core, request, &swo->plan, error)) {
        *period = (Nanoseconds)(SECOND / swo->plan.rate);
        swo->path = swo_path_new(core, swo->plan.divisor);
        /* A halted core sends nothing, and so is ready before its first instruction. */
        if (target->state == TARGET_RUNNING ? swo_path_apply(&swo->path, error)
                                            : prepare(swo, error))
            return swo;
    }
    close_stream(swo, NULL);
    return NULL;
}

const StreamOps cortex_m_swo = {
    .check = check,
    .open = open_stream,
    .prepare = prepare,
    .close = close_stream,
    .add_upkeep = add_upkeep,
    .fetch = fetch_samples,
};
