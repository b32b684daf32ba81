/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cortex_m/swo_plan.h"

#include "trace/packet.h"

#include <math.h>

/* A UART bears about 3 %, of which the measurement of the clock may take the rest. */
#define BAUD_TOLERANCE 0.015
/* More would ask much of the wiring, and the probe's buffer limits the rate before this does. */
#define DEFAULT_FASTEST_BAUD 6000000
#define LARGEST_DIVISOR 0x2000
#define BITS_PER_BYTE 10

/* How much of the line samples may take. Exception packets come in bunches, on top of them. */
#define LOAD 0.8
#define LOAD_WITH_EXCEPTIONS 0.4

/* The probe's buffer must last this long, since the host has other things to do. */
#define LONGEST_ABSENCE (12 * MILLISECOND)

#define SHORT_TAP 64
#define LONG_TAP 1024
#define MOST_TAPS 16

/* A baud rate needs the clock closely. The period only needs to know if it is another one. */
#define EXACT_MEASUREMENT (200 * MILLISECOND)
#define ROUGH_MEASUREMENT (20 * MILLISECOND)
#define ROUGH_ERROR 1.2
#define READINGS 8
/* Sleep that so many checks miss is too rare to spoil the baud rate. */
#define SLEEP_CHECKS 200
#define SLOWEST_CLOCK_HZ 10000

typedef struct {
    uint32_t cycles;
    Nanoseconds instant;
} Reading;

/* The quickest of several is the one whose instant is known best. */
static bool read_counter(CortexM *core, Reading *best, GError **error)
{
    Nanoseconds quickest = INT64_MAX;
    for (unsigned i = 0; i < READINGS; i++) {
        Nanoseconds start = clock_now();
        uint32_t cycles;
        if (!mem_ap_read_word(core->ap, DWT_CYCCNT, &cycles, error))
            return false;
        Nanoseconds taken = clock_now() - start;
        if (taken < quickest)
            *best = (Reading){cycles, start + taken / 2};
        quickest = MIN(quickest, taken);
    }
    return true;
}

/* Gives 0 if the counter stands still, or firmware has set it back. */
static bool measure_clock(CortexM *core, Nanoseconds duration, double *hz, GError **error)
{
    Reading first = {0}, last = {0};
    *hz = 0;
    if (core->target.state != TARGET_RUNNING)
        return true;
    if (!read_counter(core, &first, error))
        return false;
    clock_sleep(duration);
    if (!read_counter(core, &last, error))
        return false;
    *hz = MAX((int32_t)(last.cycles - first.cycles), 0) / to_seconds(last.instant - first.instant);
    return true;
}

static int compare_steps(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static uint32_t median(GArray *steps)
{
    g_array_sort(steps, compare_steps);
    return steps->len ? g_array_index(steps, uint32_t, steps->len / 2) : 0;
}

/*
 * Compares how far CYCCNT gets between two reads in a row, asleep and awake. A read may itself wake
 * the clock for some cycles, so the counter need not stand quite still.
 */
static bool check_clock_in_sleep(CortexM *core, GError **error)
{
    g_autoptr(GArray) asleep = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) awake = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; i < SLEEP_CHECKS; i++) {
        g_autoptr(Batch) batch = batch_new();
        batch_delay(batch, g_random_int_range(0, MILLISECOND));
        size_t before = batch_read(batch, DHCSR);
        size_t counter = batch_repeat(batch, ACCESS_READ, DWT_CYCCNT, 2);
        size_t after = batch_read(batch, DHCSR);
        if (!mem_ap_run(core->ap, batch, error))
            return false;
        cortex_m_note_status(core, batch_word(batch, before) | batch_word(batch, after));
        uint32_t step = batch_word(batch, counter + 1) - batch_word(batch, counter);
        bool slept = batch_word(batch, before) & S_SLEEP;
        if (slept == !!(batch_word(batch, after) & S_SLEEP))
            g_array_append_val(slept ? asleep : awake, step);
    }
    return asleep->len == 0 || median(asleep) > median(awake) / 2 ||
           fail(error, ERROR_STATE,
                "the trace clock cannot be measured, since the core sleeps and its cycle counter "
                "stops then; give it with -traceclk to the config's tpiu or swo object");
}

static bool find_clocks(CortexM *core, double *trace_hz, double *core_hz, GError **error)
{
    unsigned given = core->target.trace_port.clock_hz;
    if (!given && core->target.state == TARGET_RUNNING && !check_clock_in_sleep(core, error))
        return false;
    if (!measure_clock(core, given ? ROUGH_MEASUREMENT : EXACT_MEASUREMENT, core_hz, error))
        return false;
    *trace_hz = given ? given : *core_hz;
    /* A core seems slower than it is when its clock stops in sleep. */
    if (*core_hz < ROUGH_ERROR * *trace_hz)
        *core_hz = *trace_hz;
    return given || *core_hz >= SLOWEST_CLOCK_HZ ||
           fail(error, ERROR_STATE,
                "the trace clock cannot be measured while the core is halted or its cycle counter "
                "stands still; give it with -traceclk to the config's tpiu or swo object");
}

/* Both ends divide a clock, so they meet only at some rates. Takes the fastest. */
static bool agree_on_baud(Adapter *adapter, double trace_hz, unsigned fastest, SwoPlan *plan,
                          GError **error)
{
    double lowest = ceil(trace_hz / (fastest * (1 + BAUD_TOLERANCE)));
    for (plan->divisor = (unsigned)lowest; plan->divisor <= LARGEST_DIVISOR;
         plan->divisor += 1 + plan->divisor / 64) {
        double baud = trace_hz / plan->divisor;
        if (!adapter_swo_set_baud(adapter, lround(baud), &plan->baud, error))
            return false;
        if (fabs(plan->baud - baud) <= BAUD_TOLERANCE * baud)
            return true;
    }
    return fail(error, ERROR_INVALID,
                "a trace clock of %.0f Hz divides into no baud rate up to %u that the probe has",
                trace_hz, fastest);
}

static uint32_t encode_period(unsigned tap, unsigned count)
{
    return (tap == LONG_TAP ? DWT_CTRL_CYCTAP : 0) | (count - 1) << DWT_CTRL_POSTPRESET_SHIFT;
}

/* Periods of n and n + 1 taps have no factor in common, so no loop keeps step with both. */
static void set_period(SwoPlan *plan, double core_hz, unsigned tap, unsigned count)
{
    unsigned other = count < MOST_TAPS ? count + 1 : count - 1;
    plan->period = encode_period(tap, count);
    plan->variant = encode_period(tap, other);
    plan->rate = core_hz / tap * ((1 - SWO_VARIANT_SHARE) / count + SWO_VARIANT_SHARE / other);
}

/* The longest period that gives the wanted rate, or else the shortest that `most` allows. */
static void pick_period(SwoPlan *plan, double core_hz, double wanted, double most)
{
    set_period(plan, core_hz, LONG_TAP, MOST_TAPS);
    for (unsigned cycles = MOST_TAPS * LONG_TAP; plan->rate < wanted;) {
        cycles -= cycles > LONG_TAP ? LONG_TAP : SHORT_TAP;
        if (cycles == 0 || core_hz / cycles > most)
            break;
        unsigned tap = cycles >= LONG_TAP ? LONG_TAP : SHORT_TAP;
        set_period(plan, core_hz, tap, cycles / tap);
    }
    plan->kept = fmin(wanted / plan->rate, 1);
}

bool swo_plan_make(CortexM *core, const TraceRequest *request, SwoPlan *plan, GError **error)
{
    const TracePort *port = &core->target.trace_port;
    Adapter *adapter = mem_ap_adapter(core->ap);
    SwoLimits limits;
    double trace_hz, core_hz;
    if (!adapter_swo_open(adapter, &limits, error) ||
        !find_clocks(core, &trace_hz, &core_hz, error) ||
        !agree_on_baud(adapter, trace_hz, port->fastest_baud ?: DEFAULT_FASTEST_BAUD, plan, error))
        return false;

    double host = fmin(limits.bytes_per_second, limits.buffer_size / to_seconds(LONGEST_ABSENCE));
    double most = fmin((double)plan->baud / BITS_PER_BYTE, host) / TRACE_PC_PACKET_SIZE;
    pick_period(plan, core_hz, request->rate > 0 ? request->rate : INFINITY,
                most * (request->exceptions ? LOAD_WITH_EXCEPTIONS : LOAD));

    g_message("[%s] SWO: %u baud from a trace clock of %.4g MHz (%s), %.0f samples a second",
              core->target.name, plan->baud, trace_hz / 1e6, port->clock_hz ? "given" : "measured",
              plan->rate * plan->kept);
    if (plan->rate > most)
        g_warning("[%s] this core sends no fewer than %.0f samples a second, and the line and the "
                  "probe carry only %.0f",
                  core->target.name, plan->rate, most);
    return true;
}
