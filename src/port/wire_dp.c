/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/wire_dp.h"

#include "port/dp_codec.h"
#include "port/dp_registers.h"

#include <string.h>

/* Lets the port finish a buffered write before the clock stops. */
#define TRAILING_IDLE_CYCLES 8
#define WAIT_PATIENCE (500 * MILLISECOND)

/* The least that learned idle cycles grow by. It is also what OpenOCD gives a Cortex-M. */
#define IDLE_STEP 8
#define LONGEST_IDLE MILLISECOND

/* Learned idle cycles are halved, on trial, once they have cost this many times the last retry. */
#define IDLE_COST_BEFORE_TRIAL 16

/* All that follows a WAIT is wasted, so a retry sends this many exchanges, then twice as many. */
#define FIRST_RETRY_WINDOW 64

/* Samples a fixed number of clocks apart can resonate with a loop; idling shifts their phase. */
#define SAMPLES_PER_PHASE 256

typedef struct {
    DpRequest request;
    bool yields;          /* its answer carries the batch's next word */
    bool after_delay;     /* or first in its batch: the batch holds no core halted before it */
    uint32_t idle_before; /* cycles */
    uint32_t select;      /* what DP_SELECT must hold for it */
    uint32_t position;    /* of its answer in the job's clocks */
} Exchange;

typedef struct {
    Batch *batch;
    GArray *exchanges;
    size_t next; /* the first exchange that has yet to succeed */
    size_t end;  /* `clocks` holds those before this one */
    unsigned idle_cycles;
    unsigned learned_idle[2]; /* as in `clocks` */
    bool sampling, has_delays;
    Clocks *clocks;
    bool on_wire;
    GError *error;
} Job;

struct WireDp {
    const JtagTap *tap;
    GQueue jobs;
    uint32_t select;

    /* Indexed by DpRequest.read. A write needs more, since it starts only after its data. */
    unsigned learned_idle[2];
    size_t retry_cycles; /* what the last WAIT cost */
    size_t accesses_since_wait[2];
};

static Adapter *adapter_of(const WireDp *port)
{
    return port->tap->chain->adapter;
}

static const DpCodec *codec_of(const WireDp *port)
{
    return adapter_of(port)->transport == TRANSPORT_JTAG ? &jtag_dp_codec : &swd_codec;
}

static Exchange *exchange_at(const Job *job, size_t index)
{
    return &g_array_index(job->exchanges, Exchange, index);
}

static bool is_to_ap(const Exchange *exchange)
{
    return exchange->request.address & TRANSFER_AP;
}

static Nanoseconds time_of_cycles(const WireDp *port, size_t cycles)
{
    return (Nanoseconds)((double)cycles * SECOND / adapter_of(port)->clock_hz);
}

WireDp *wire_dp_new(const JtagTap *tap)
{
    WireDp *port = g_new0(WireDp, 1);
    port->tap = tap;
    return port;
}

void wire_dp_free(WireDp *port)
{
    g_free(port);
}

/* Planning: from accesses to exchanges, with posted reads undone. */

typedef struct {
    WireDp *port;
    Job *job;
    bool word_posted; /* the last exchange was a read whose value the batch wants */
    bool unconfirmed; /* its outcome shows only in the next */
    bool after_delay;
    uint32_t idle;
} Planner;

static void plan_exchange(Planner *planner, DpRequest request, bool yields)
{
    Exchange exchange = {
        request, yields, planner->after_delay, planner->idle, planner->port->select, 0};
    g_array_append_val(planner->job->exchanges, exchange);
    planner->after_delay = false;
    planner->idle = 0;
}

static void plan_rdbuff(Planner *planner)
{
    plan_exchange(planner, (DpRequest){.address = DP_RDBUFF, .read = true}, planner->word_posted);
    planner->word_posted = planner->unconfirmed = false;
}

static void plan_request(Planner *planner, DpRequest request, bool wanted)
{
    bool to_ap = request.address & TRANSFER_AP;
    bool writes_dp = !to_ap && !request.read;
    if (codec_of(planner->port)->posts_everything) {
        plan_exchange(planner, request, planner->word_posted);
        planner->word_posted = wanted;
        planner->unconfirmed = !(writes_dp && request.address == DP_ABORT);
    } else {
        /* Only another AP read brings a posted value. Reading the DP cancels a buffered write. */
        if ((planner->word_posted && !(to_ap && request.read)) ||
            (planner->unconfirmed && !to_ap && request.read))
            plan_rdbuff(planner);
        plan_exchange(planner, request, to_ap ? planner->word_posted : wanted);
        planner->word_posted = to_ap && wanted;
        planner->unconfirmed |= to_ap;
    }
    if (writes_dp && request.address == DP_SELECT)
        planner->port->select = request.value;
}

static void plan_access(Planner *planner, const Access *access)
{
    if (access->kind == ACCESS_DELAY) {
        planner->idle += adapter_cycles_in(adapter_of(planner->port), access->value);
        planner->after_delay = planner->job->has_delays = true;
        return;
    }
    DpRequest request = {access->address, access->kind != ACCESS_WRITE, access->value};
    planner->job->sampling |= access->kind == ACCESS_SAMPLE;
    for (uint32_t i = 1; i <= access->count; i++) {
        if (access->kind == ACCESS_SAMPLE && i % SAMPLES_PER_PHASE == 0)
            planner->idle += g_random_int_range(0, SWD_TRANSFER_CLOCKS);
        plan_request(planner, request, access_yields_words(access));
    }
}

/* Sending and receiving. */

/* Sends the exchanges from `next` to `end`. */
static void transmit(WireDp *port, Job *job, size_t end)
{
    clocks_free(job->clocks);
    job->clocks = clocks_new();
    job->clocks->sampling = job->sampling;
    job->end = end;
    memcpy(job->learned_idle, port->learned_idle, sizeof job->learned_idle);
    /*
     * A batch with delays may halt a core, which a WAIT would leave halted for round trips. So a
     * chip that has ever answered WAIT keeps some idle cycles there.
     */
    if (job->has_delays && port->retry_cycles > 0 && job->idle_cycles < IDLE_STEP)
        job->learned_idle[false] = MAX(job->learned_idle[false], IDLE_STEP);

    const DpCodec *codec = codec_of(port);
    DpEncoder encoder = {.clocks = job->clocks, .tap = port->tap};
    for (size_t i = job->next; i < end; i++) {
        Exchange *exchange = exchange_at(job, i);
        clocks_repeat(job->clocks, 0, exchange->idle_before);
        exchange->position = codec->encode(&encoder, exchange->request);
        if (is_to_ap(exchange))
            clocks_repeat(job->clocks, 0,
                          job->idle_cycles + job->learned_idle[exchange->request.read]);
    }
    clocks_repeat(job->clocks, 0, TRAILING_IDLE_CYCLES);
    adapter_of(port)->driver->clocks->submit(adapter_of(port), job->clocks);
    job->on_wire = true;
}

static bool receive(WireDp *port, Job *job, GError **error)
{
    Adapter *adapter = adapter_of(port);
    bool was_on_wire = job->on_wire;
    job->on_wire = false;
    return !was_on_wire || adapter->driver->clocks->collect(adapter, job->clocks, error);
}

/* Keeps the first error. */
static bool receive_all(WireDp *port, GError **error)
{
    bool received = true;
    for (GList *link = port->jobs.head; link; link = link->next)
        received = receive(port, link->data, received ? error : NULL) && received;
    return received;
}

static DpAck ack_at(const WireDp *port, const Job *job, size_t index, uint32_t *value)
{
    const Exchange *exchange = exchange_at(job, index);
    DpAck ack =
        codec_of(port)->decode(job->clocks, exchange->position, exchange->request.read, value);
    /* A JTAG-DP's ABORT chain captures nothing that is defined. */
    bool aborts = exchange->request.address == DP_ABORT && !exchange->request.read;
    return aborts && codec_of(port)->posts_everything ? DP_ACK_OK : ack;
}

/* Whether the batch may hold a core halted just before that exchange. */
static bool is_between_accesses(const Job *job, size_t index)
{
    return index < job->exchanges->len && !exchange_at(job, index)->after_delay;
}

/* Advances `next` over the exchanges that succeeded. */
static DpAck take_words(WireDp *port, Job *job)
{
    DpAck ack = DP_ACK_OK;
    size_t idle_between = 0;
    for (; job->next < job->end; job->next++) {
        uint32_t value = 0;
        ack = ack_at(port, job, job->next, &value);
        if (ack != DP_ACK_OK)
            break;
        const Exchange *exchange = exchange_at(job, job->next);
        if (exchange->yields)
            batch_push_word(job->batch, value);
        if (!is_to_ap(exchange))
            continue;
        port->accesses_since_wait[exchange->request.read]++;
        if (is_between_accesses(job, job->next + 1))
            idle_between += job->learned_idle[exchange->request.read];
    }
    job->batch->wait_time += time_of_cycles(port, idle_between);
    return ack;
}

static bool check_ack(DpAck ack, GError **error)
{
    switch (ack) {
    case DP_ACK_OK:
        return true;
    case DP_ACK_WAIT:
        return fail(error, ERROR_WAIT, TRANSFER_WAIT_TEXT);
    case DP_ACK_FAULT:
        return fail(error, ERROR_FAULT, TRANSFER_FAULT_TEXT);
    case DP_ACK_BAD_PARITY:
        return fail(error, ERROR_WIRE, TRANSFER_PARITY_TEXT);
    default:
        return fail(error, ERROR_WIRE, TRANSFER_SILENCE_TEXT);
    }
}

/* Recovering from WAIT. */

/* One exchange, repeated until the port takes it. */
static bool retry_exchange(WireDp *port, DpRequest request, uint32_t *value, GError **error)
{
    Nanoseconds deadline = clock_now() + WAIT_PATIENCE;
    DpAck ack;
    do {
        g_autoptr(Clocks) clocks = clocks_new();
        size_t position = codec_of(port)->encode(&(DpEncoder){clocks, port->tap, 0}, request);
        clocks_repeat(clocks, 0, TRAILING_IDLE_CYCLES);
        if (!adapter_run_clocks(adapter_of(port), clocks, error))
            return false;
        ack = codec_of(port)->decode(clocks, position, request.read, value);
    } while (ack == DP_ACK_WAIT && clock_now() < deadline);
    return check_ack(ack, error);
}

/* A JTAG-DP hands the delayed value to the first scan that it accepts, whichever that is. */
static bool find_delayed_word(WireDp *port, uint32_t *value, GError **error)
{
    for (GList *link = port->jobs.head; link; link = link->next) {
        const Job *job = link->data;
        for (size_t i = job->next; i < job->end; i++)
            if (ack_at(port, job, i, value) == DP_ACK_OK)
                return true;
    }
    return retry_exchange(port, (DpRequest){.address = DP_RDBUFF, .read = true}, value, error);
}

static bool clear_overrun(WireDp *port, Job *job, GError **error)
{
    uint32_t value = 0;
    if (!codec_of(port)->posts_everything)
        return retry_exchange(port, (DpRequest){DP_ABORT, false, ABORT_CLEAR_OVERRUN}, &value,
                              error);

    Exchange *refused = exchange_at(job, job->next);
    if (!find_delayed_word(port, &value, error))
        return false;
    if (refused->yields)
        batch_push_word(job->batch, value);
    refused->yields = false;
    /* The overrun stopped accesses to APs only, so DP_SELECT has run ahead. */
    uint32_t control = CTRL_POWER | CTRL_DETECT_OVERRUN | CTRL_STICKY_OVERRUN;
    return retry_exchange(port, (DpRequest){DP_CTRL_STAT, false, control}, &value, error) &&
           retry_exchange(port, (DpRequest){DP_SELECT, false, refused->select}, &value, error);
}

/* The cycles that went out in vain behind the refused exchange. */
static size_t wasted_cycles(const WireDp *port, const Job *job)
{
    size_t cycles = 0;
    for (GList *link = port->jobs.head; link; link = link->next) {
        const Job *other = link->data;
        cycles += other == job || other->on_wire ? other->clocks->cycles->len : 0;
    }
    return cycles - exchange_at(job, job->next)->position;
}

/* Makes the port take transfers again. *lost is the time from the WAIT until a retry can start. */
static bool recover_from_wait(WireDp *port, Job *job, Nanoseconds *lost, GError **error)
{
    Nanoseconds wasted = time_of_cycles(port, wasted_cycles(port, job)), start = clock_now();
    if (!receive_all(port, error))
        return false;
    Nanoseconds drained = clock_now();
    if (!clear_overrun(port, job, error))
        return false;
    /* The refusal's way to the host and the retry's way back make one more round trip. */
    Nanoseconds clearing = clock_now() - drained;
    unsigned round_trips = codec_of(port)->posts_everything ? 2 : 1;
    *lost = MAX(wasted, drained - start) + clearing + clearing / round_trips;
    for (GList *link = port->jobs.head; link; link = link->next)
        ((Job *)link->data)->end = ((Job *)link->data)->next;
    exchange_at(job, job->next)->idle_before = 0;
    return true;
}

/* Gives the kind of access that was still busy more time, unless retries as rare cost less. */
static void learn_from_wait(WireDp *port, const Job *job, Nanoseconds lost)
{
    size_t busy = job->next;
    while (busy > 0 && !is_to_ap(exchange_at(job, --busy)))
        continue;
    bool read = exchange_at(job, busy)->request.read;
    size_t more = job->learned_idle[read] + IDLE_STEP;
    port->retry_cycles = adapter_cycles_in(adapter_of(port), lost);
    if (!port->learned_idle[read] || more * port->accesses_since_wait[read] < port->retry_cycles) {
        size_t most = MAX(adapter_cycles_in(adapter_of(port), LONGEST_IDLE), 32 * IDLE_STEP);
        port->learned_idle[read] = MIN(job->learned_idle[read] + more, most);
    }
    memset(port->accesses_since_wait, 0, sizeof port->accesses_since_wait);
}

/* The chip's clock may have risen since. */
static void try_less_idle(WireDp *port)
{
    for (size_t read = 0; read < G_N_ELEMENTS(port->learned_idle); read++) {
        size_t spent = port->accesses_since_wait[read] * port->learned_idle[read];
        if (spent > IDLE_COST_BEFORE_TRIAL * port->retry_cycles) {
            port->learned_idle[read] /= 2;
            port->accesses_since_wait[read] = 0;
        }
    }
}

/* Ends a window at a delay if one is near, so that no core stays halted until the next window. */
static size_t window_end(const Job *job, size_t window)
{
    size_t end = MIN(job->next + window, job->exchanges->len);
    while (is_between_accesses(job, end) && end < job->next + 2 * window)
        end++;
    return end;
}

/* After a WAIT: runs the rest of the job by itself. */
static bool retry_job(WireDp *port, Job *job, GError **error)
{
    DpAck ack = DP_ACK_WAIT;
    Nanoseconds deadline = clock_now() + WAIT_PATIENCE, lost = 0;
    size_t window = 0;
    for (bool advanced = true; job->next < job->exchanges->len;) {
        if (ack == DP_ACK_OK) {
            window *= 2;
        } else if (ack == DP_ACK_WAIT && clock_now() < deadline) {
            if (!recover_from_wait(port, job, &lost, error))
                return false;
            if (advanced) /* else one access is stalled, which says nothing about the next */
                learn_from_wait(port, job, lost);
            window = FIRST_RETRY_WINDOW;
        } else {
            return check_ack(ack, error);
        }
        if (is_between_accesses(job, job->next))
            job->batch->wait_time += lost;

        size_t before = job->next;
        transmit(port, job, window_end(job, window));
        Nanoseconds sent = clock_now();
        if (!receive(port, job, error))
            return false;
        lost = MAX(clock_now() - sent - time_of_cycles(port, job->clocks->cycles->len), 0);
        ack = take_words(port, job);
        advanced = job->next > before;
        if (advanced)
            deadline = clock_now() + WAIT_PATIENCE;
    }
    return true;
}

static bool complete(WireDp *port, Job *job, GError **error)
{
    if (!receive(port, job, error))
        return false;
    DpAck ack = take_words(port, job);
    if (ack != DP_ACK_WAIT) {
        if (!job->has_delays)
            try_less_idle(port);
        return check_ack(ack, error);
    }
    if (!retry_job(port, job, error))
        return false;
    for (GList *link = port->jobs.head->next; link; link = link->next) {
        Job *later = link->data;
        transmit(port, later, later->exchanges->len);
    }
    return true;
}

void wire_dp_submit(WireDp *port, Batch *batch, unsigned idle_cycles)
{
    Job *job = g_new0(Job, 1);
    job->batch = batch;
    job->exchanges = g_array_sized_new(FALSE, FALSE, sizeof(Exchange), batch->reads);
    job->idle_cycles = idle_cycles;

    Planner planner = {.port = port, .job = job, .after_delay = true};
    for (size_t i = 0; i < batch->accesses->len; i++)
        plan_access(&planner, batch_access(batch, i));
    if (planner.unconfirmed)
        plan_rdbuff(&planner);
    g_queue_push_tail(&port->jobs, job);
    transmit(port, job, job->exchanges->len);
}

bool wire_dp_collect(WireDp *port, GError **error)
{
    g_autofree Job *job = g_queue_peek_head(&port->jobs);
    if (!job->error && !complete(port, job, &job->error)) {
        receive_all(port, NULL);
        for (GList *link = port->jobs.head->next; link; link = link->next)
            ((Job *)link->data)->error = g_error_copy(job->error);
    }
    g_queue_pop_head(&port->jobs);
    g_array_unref(job->exchanges);
    clocks_free(job->clocks);
    if (job->error)
        g_propagate_error(error, job->error);
    return !job->error;
}
