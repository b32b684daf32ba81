/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples that the DWT takes by itself and sends over SWO. A burst fetches what has come.
 *
 * The DWT samples at multiples of 64 or 1024 of CYCCNT, and firmware is apt to keep step with
 * that. So each burst picks one of two periods, and holds the counter for a random moment, which
 * shifts the grid against the program. A counter that firmware uses must not be held, so such
 * firmware is sampled through DWT_PCSR instead.
 */
#include "target/cortex_m/swo_path.h"
#include "target/cortex_m/swo_plan.h"
#include "trace/decoder.h"

#include <inttypes.h>

/* So that neither the hold nor the look at the core keeps step with USB frames. */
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

/* So many bursts in a row without a sample show that something is amiss. */
#define BURSTS_OF_SILENCE 400

/* What it takes to tell missing sleep packets from chance. */
#define LEAST_SIGNS_OF_SLEEP 12
#define STRAY_SLEEP_SHARE 0.1

#define DWT_CTRL_COUNTING (DWT_CTRL_PCSAMPLENA | DWT_CTRL_CYCEVTENA)
#define DWT_CTRL_OURS                                                                              \
    (DWT_CTRL_COUNTING | DWT_CTRL_CYCCNTENA | DWT_CTRL_POSTPRESET | DWT_CTRL_POSTINIT |            \
     DWT_CTRL_CYCTAP | DWT_CTRL_SYNCTAP | DWT_CTRL_EXCTRCENA)

/* The words of a burst's batch, before its trailer. */
enum {
    WORD_ICSR
};

typedef struct {
    Source source;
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
    Burst *burst; /* that is being filled */
    uint64_t overruns, looks, looks_asleep;
    unsigned barren_bursts;
} Swo;

static void add_sample(void *context, const TraceSample *sample)
{
    Swo *swo = context;
    if (g_rand_double(swo->random) >= swo->plan.kept)
        return;
    bool has_exception = swo->request.exceptions && sample->exception != TRACE_EXCEPTION_UNKNOWN;
    burst_add_sample(swo->burst, (Sample){.pc = sample->pc,
                                          .has_pc = sample->has_pc,
                                          .asleep = sample->asleep,
                                          .has_exception = has_exception,
                                          .exception = has_exception ? sample->exception : 0});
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
    const SwoLevel *level = swo->adapter->driver->swo;
    SwoLimits limits;
    unsigned baud;
    swo->receiving = level->open(swo->adapter, &limits, error) &&
                     level->set_baud(swo->adapter, swo->plan.baud, &baud, error) &&
                     level->start(swo->adapter, error);
    return swo->receiving;
}

static bool settle(Source *source, GError **error)
{
    Swo *swo = (Swo *)source;
    return cortex_m_enable_trace(swo->core, error) && swo_path_apply(&swo->path, error) &&
           (swo->receiving || start_receiving(swo, error)) &&
           set_control(swo, control_for(swo, swo->plan.period), error);
}

static void pause_at_random(Swo *swo, Batch *batch, Nanoseconds longest)
{
    batch_pause(batch, g_rand_int_range(swo->random, 0, (int32_t)longest));
}

static void submit(Source *source, Burst *burst)
{
    Swo *swo = (Swo *)source;
    bool varies = g_rand_double(swo->random) < SWO_VARIANT_SHARE;
    uint32_t control = control_for(swo, varies ? swo->plan.variant : swo->plan.period);

    cortex_m_begin_burst(burst);
    pause_at_random(swo, burst->batch, LONGEST_LEAD);
    if (swo->borrows_counter) {
        batch_write(burst->batch, DWT_CTRL, control & ~DWT_CTRL_CYCCNTENA);
        pause_at_random(swo, burst->batch, LONGEST_HOLD);
    }
    batch_write(burst->batch, DWT_CTRL, control);
    batch_read(burst->batch, ICSR);
    cortex_m_add_trailer(swo->core, burst);
    mem_ap_submit(swo->core->ap, burst->batch);
}

static void watch_counter(Swo *swo, Burst *burst)
{
    if (!burst->has_cycles || !swo->borrows_counter)
        return;
    swo->borrows_counter = burst->cycles - swo->counter <= LONGEST_STEP;
    swo->counter = burst->cycles;
    burst->has_cycles = false; /* the holds make it run slow */
}

/* A few sleep packets come even then, from the cycles before the clock stops. */
static bool clock_stops_in_sleep(const Swo *swo)
{
    if (swo->looks_asleep < LEAST_SIGNS_OF_SLEEP)
        return false;
    const TraceTotals *totals = trace_decoder_totals(swo->decoder);
    double expected = (double)totals->samples * swo->looks_asleep / swo->looks;
    return expected >= LEAST_SIGNS_OF_SLEEP && totals->asleep < expected * STRAY_SLEEP_SHARE;
}

static void watch_core(Swo *swo, Burst *burst, Trailer trailer)
{
    watch_counter(swo, burst);
    swo->looks++;
    burst->unsettled |= !(trailer.demcr & DEMCR_TRCENA);
    if (trailer.status & S_HALT) {
        burst->running_share = 0.5; /* on average */
        burst->unsettled = true;
    } else if (trailer.status & S_SLEEP) {
        swo->looks_asleep++;
        /* Each look stands for its burst, so the time that is left is that of the samples. */
        if (clock_stops_in_sleep(swo))
            burst->running_share = 0;
    }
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

static void watch_stream(Swo *swo, const TraceTotals *before)
{
    const TraceTotals *totals = trace_decoder_totals(swo->decoder);
    swo->barren_bursts = totals->samples > before->samples ? 0 : swo->barren_bursts + 1;
    swo->source.trouble = diagnose(totals);
    if (swo->barren_bursts == BURSTS_OF_SILENCE)
        g_warning("[%s] %s", swo->source.target->name,
                  swo->source.trouble
                      ?: "no samples arrive over SWO any more; the firmware may have "
                         "changed its clock, the pin or the trace registers");
}

static bool fetch(Swo *swo, Burst *burst, GError **error)
{
    const TraceTotals *totals = trace_decoder_totals(swo->decoder);
    TraceTotals before = *totals;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bool overrun = false;
    swo->receiving = swo->adapter->driver->swo->read(swo->adapter, bytes, &overrun, error);

    swo->burst = burst;
    trace_decoder_feed(swo->decoder, bytes->data, bytes->len);
    if (overrun || !swo->receiving)
        trace_decoder_break(swo->decoder);
    swo->overruns += overrun;
    burst->lost = trace_totals_lost(totals) - trace_totals_lost(&before) + overrun;

    /* Firmware may stay where it is for good, and no packet would then tell where that is. */
    if (swo->receiving && !burst->lost && totals->exception_packets == before.exception_packets &&
        totals->samples > before.samples)
        trace_decoder_suggest_exception(swo->decoder,
                                        batch_word(burst->batch, WORD_ICSR) & ICSR_VECTACTIVE);
    watch_stream(swo, &before);
    return swo->receiving;
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    Swo *swo = (Swo *)source;
    if (!mem_ap_collect(swo->core->ap, burst->batch, error))
        return false;
    watch_core(swo, burst, cortex_m_take_trailer(swo->core, burst));
    return fetch(swo, burst, error);
}

static void report(const Swo *swo)
{
    g_autofree char *origin = g_strdup_printf("[%s]", swo->source.target->name);
    trace_totals_warn(trace_decoder_totals(swo->decoder), origin);
    if (swo->overruns > 0)
        g_warning("%s the probe's SWO buffer ran full %" PRIu64 " times, and lost a stretch of "
                  "samples each time. Busy code fills it faster than sleep, so sleep reads too "
                  "high. Lower -rate",
                  origin, swo->overruns);
    if (!swo->borrows_counter)
        g_warning("%s the firmware took over the cycle counter, and from then on the samples may "
                  "have kept step with its loops. Take -method pcsr",
                  origin);
    if (clock_stops_in_sleep(swo))
        g_warning("%s the core's clock stops in sleep, and with it the samples: the profile covers "
                  "only the time awake. Keep the clock on (on STM32, DBG_SLEEP in DBGMCU_CR), or "
                  "take -method pcsr",
                  origin);
}

static bool restore(void *context, GError **error)
{
    Swo *swo = context;
    CortexM *core = swo->core;
    uint32_t control = swo->found_control;
    if (swo->looks > 0)
        control = (control & ~LEFT_RUNNING_MASK) |
                  (swo->borrows_counter ? LEFT_RUNNING : DWT_CTRL_CYCCNTENA);
    return cortex_m_enable_trace(core, error) && set_control(swo, control, error) &&
           ((control & DWT_CTRL_CYCCNTENA) ||
            mem_ap_write_word(core->ap, DWT_CYCCNT, swo->found_counter, error)) &&
           swo_path_restore(&swo->path, error);
}

static bool close_source(Source *source, GError **error)
{
    Swo *swo = (Swo *)source;
    report(swo);
    bool closed = target_insist(restore, swo, error);
    closed &= cortex_m_release_trace(swo->core, closed ? error : NULL);
    if (swo->receiving && swo->adapter->is_open)
        swo->adapter->driver->swo->close(swo->adapter, NULL);
    trace_decoder_free(swo->decoder);
    g_rand_free(swo->random);
    g_free(swo);
    return closed;
}

static const SourceOperations operations = {settle, submit, collect, close_source};

bool cortex_m_check_swo(Target *target, GError **error)
{
    const CortexM *core = cortex_m(target);
    Adapter *adapter = mem_ap_adapter(core->ap);
    if (!core->has_cycle_counter || core->found_dwt_control & DWT_CTRL_NOTRCPKT)
        return fail(error, ERROR_UNSUPPORTED, "this core sends no PC samples over SWO");
    if (!adapter->driver->swo)
        return fail(error, ERROR_UNSUPPORTED, "it takes a CMSIS-DAP or an ST-Link probe, not %s",
                    adapter->driver->name);
    if (adapter->transport != TRANSPORT_SWD)
        return fail(error, ERROR_UNSUPPORTED, "SWO shares its pin with JTAG's TDO; select SWD");
    return adapter->driver->swo->check(adapter, error);
}

static bool start_counter(Swo *swo, GError **error)
{
    MemAp *ap = swo->core->ap;
    return (swo->found_control & DWT_CTRL_CYCCNTENA) ||
           (mem_ap_write_word(ap, DWT_CYCCNT, swo->counter, error) &&
            mem_ap_write_word(ap, DWT_CTRL, swo->found_control | DWT_CTRL_CYCCNTENA, error));
}

/* Once cortex_m_check_swo() has passed, ERROR_UNSUPPORTED means that DWT_PCSR should be used. */
Source *cortex_m_open_swo(Target *target, const TraceRequest *request, GError **error)
{
    CortexM *core = cortex_m(target);
    if (!cortex_m_check_swo(target, error) || !cortex_m_hold_trace(core, error))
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
        error_set(error, ERROR_UNSUPPORTED,
                  "the cycle counter is in use, so samples over SWO could keep step with the "
                  "firmware's loops");
        return NULL;
    }
    Swo *swo = g_new(Swo, 1);
    *swo = (Swo){
        .source = {.operations = &operations,
                   .target = target,
                   .sees_sleep = true,
                   .streams = true},
        .core = core,
        .adapter = mem_ap_adapter(core->ap),
        .request = *request,
        .random = g_rand_new(),
        .found_control = control,
        .found_counter = counter,
        .borrows_counter = true,
        .counter = counts ? counter : BORROWED_COUNTER_START,
        .decoder = trace_decoder_new(add_sample, swo),
    };
    if (start_counter(swo, error) && swo_plan_make(core, request, &swo->plan, error)) {
        swo->source.sample_time = (Nanoseconds)(SECOND / swo->plan.rate);
        swo->path = swo_path_new(core, swo->plan.divisor);
        /* A halted core sends nothing, and so is ready before its first instruction. */
        if (target->state == TARGET_RUNNING ? swo_path_apply(&swo->path, error)
                                            : settle(&swo->source, error))
            return &swo->source;
    }
    close_source(&swo->source, NULL);
    return NULL;
}
