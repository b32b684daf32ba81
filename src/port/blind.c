/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/blind.h"

#include "port/dp_codec.h"
#include "port/dp_registers.h"

/* Lets the port finish a buffered write before the clock stops. */
#define TRAILING_IDLE_CYCLES 8
#define MOST_EXTRA_IDLE_CYCLES 256
#define WAIT_PATIENCE (500 * MILLISECOND)

/* Samples a fixed number of clocks apart can resonate with a loop; idling shifts their phase. */
#define SAMPLES_PER_PHASE 256

typedef struct {
    Request request;
    bool yields;          /* its answer carries the batch's next word */
    uint32_t idle_before; /* cycles */
    uint32_t select;      /* what DP_SELECT must hold for it */
    uint32_t position;    /* of its answer in the flight's clocks */
} Exchange;

typedef struct {
    Batch *batch;
    GArray *exchanges;
    size_t next; /* the first exchange that has yet to succeed */
    unsigned idle_cycles;
    bool sampling;
    Clocks *clocks;
    bool on_wire;
    GError *error;
} Flight;

struct BlindPort {
    const JtagTap *tap;
    GQueue flights;
    uint32_t select;
    unsigned extra_idle_cycles;
};

static Adapter *adapter_of(const BlindPort *port)
{
    return port->tap->chain->adapter;
}

static const DpCodec *codec_of(const BlindPort *port)
{
    return adapter_of(port)->transport == TRANSPORT_JTAG ? &jtag_dp_codec : &swd_codec;
}

static Exchange *exchange_at(const Flight *flight, size_t index)
{
    return &g_array_index(flight->exchanges, Exchange, index);
}

BlindPort *blind_port_new(const JtagTap *tap)
{
    BlindPort *port = g_new0(BlindPort, 1);
    port->tap = tap;
    return port;
}

void blind_port_free(BlindPort *port)
{
    g_free(port);
}

/* Planning: from accesses to exchanges, with posted reads undone. */

typedef struct {
    BlindPort *port;
    Flight *flight;
    bool word_posted; /* the last exchange was a read whose value the batch wants */
    bool unconfirmed; /* its outcome shows only in the next */
    uint32_t idle;
} Planner;

static void plan_exchange(Planner *planner, Request request, bool yields)
{
    Exchange exchange = {request, yields, planner->idle, planner->port->select, 0};
    g_array_append_val(planner->flight->exchanges, exchange);
    planner->idle = 0;
}

static void plan_rdbuff(Planner *planner)
{
    plan_exchange(planner, (Request){.address = DP_RDBUFF, .read = true}, planner->word_posted);
    planner->word_posted = planner->unconfirmed = false;
}

static void plan_request(Planner *planner, Request request, bool wanted)
{
    bool to_ap = request.address & TRANSFER_AP;
    bool writes_dp = !to_ap && !request.read;
    if (codec_of(planner->port)->posts_everything) {
        plan_exchange(planner, request, planner->word_posted);
        planner->word_posted = wanted;
        planner->unconfirmed = !(writes_dp && request.address == DP_ABORT);
    } else {
        /* Only another AP read brings a posted value; and reading the DP cancels a buffered write.
         */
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
        return;
    }
    Request request = {access->address, access->kind != ACCESS_WRITE, access->value};
    planner->flight->sampling |= access->kind == ACCESS_SAMPLE;
    for (uint32_t i = 1; i <= access->count; i++) {
        if (access->kind == ACCESS_SAMPLE && i % SAMPLES_PER_PHASE == 0)
            planner->idle += g_random_int_range(0, SWD_TRANSFER_CLOCKS);
        plan_request(planner, request, access_yields_words(access));
    }
}

/* Flying. */

static void launch(BlindPort *port, Flight *flight)
{
    clocks_free(flight->clocks);
    flight->clocks = clocks_new();
    flight->clocks->sampling = flight->sampling;

    const DpCodec *codec = codec_of(port);
    Wire wire = {.clocks = flight->clocks, .tap = port->tap};
    for (size_t i = flight->next; i < flight->exchanges->len; i++) {
        Exchange *exchange = exchange_at(flight, i);
        clocks_repeat(wire.clocks, 0, exchange->idle_before);
        exchange->position = codec->encode(&wire, exchange->request);
        if (exchange->request.address & TRANSFER_AP)
            clocks_repeat(wire.clocks, 0, flight->idle_cycles + port->extra_idle_cycles);
    }
    clocks_repeat(wire.clocks, 0, TRAILING_IDLE_CYCLES);
    adapter_of(port)->driver->clocks->submit(adapter_of(port), flight->clocks);
    flight->on_wire = true;
}

static bool land(BlindPort *port, Flight *flight, GError **error)
{
    Adapter *adapter = adapter_of(port);
    bool was_on_wire = flight->on_wire;
    flight->on_wire = false;
    return !was_on_wire || adapter->driver->clocks->collect(adapter, flight->clocks, error);
}

/* Keeps the first error. */
static bool land_all(BlindPort *port, GError **error)
{
    bool landed = true;
    for (GList *link = port->flights.head; link; link = link->next)
        landed = land(port, link->data, landed ? error : NULL) && landed;
    return landed;
}

static Answer answer_at(const BlindPort *port, const Flight *flight, size_t index, uint32_t *value)
{
    const Exchange *exchange = exchange_at(flight, index);
    Answer answer =
        codec_of(port)->decode(flight->clocks, exchange->position, exchange->request.read, value);
    /* A JTAG-DP's ABORT chain captures nothing that is defined. */
    bool aborts = exchange->request.address == DP_ABORT && !exchange->request.read;
    return aborts && codec_of(port)->posts_everything ? ANSWER_OK : answer;
}

static Answer take_words(const BlindPort *port, Flight *flight)
{
    for (; flight->next < flight->exchanges->len; flight->next++) {
        uint32_t value = 0;
        Answer answer = answer_at(port, flight, flight->next, &value);
        if (answer != ANSWER_OK)
            return answer;
        if (exchange_at(flight, flight->next)->yields)
            batch_push_word(flight->batch, value);
    }
    return ANSWER_OK;
}

static bool check_answer(Answer answer, GError **error)
{
    switch (answer) {
    case ANSWER_OK:
        return true;
    case ANSWER_WAIT:
        return fail(error, ERROR_WAIT, TRANSFER_WAIT_TEXT);
    case ANSWER_FAULT:
        return fail(error, ERROR_FAULT, TRANSFER_FAULT_TEXT);
    case ANSWER_BAD_PARITY:
        return fail(error, ERROR_WIRE, TRANSFER_PARITY_TEXT);
    default:
        return fail(error, ERROR_WIRE, TRANSFER_SILENCE_TEXT);
    }
}

/* Recovering from WAIT. */

/* One exchange, repeated until the port takes it. */
static bool insist(BlindPort *port, Request request, uint32_t *value, GError **error)
{
    Nanoseconds deadline = clock_now() + WAIT_PATIENCE;
    Answer answer;
    do {
        g_autoptr(Clocks) clocks = clocks_new();
        size_t position = codec_of(port)->encode(&(Wire){clocks, port->tap, 0}, request);
        clocks_repeat(clocks, 0, TRAILING_IDLE_CYCLES);
        if (!adapter_run_clocks(adapter_of(port), clocks, error))
            return false;
        answer = codec_of(port)->decode(clocks, position, request.read, value);
    } while (answer == ANSWER_WAIT && clock_now() < deadline);
    return check_answer(answer, error);
}

/* A JTAG-DP hands the delayed value to the first scan that it accepts, whichever that is. */
static bool find_delayed_word(BlindPort *port, uint32_t *value, GError **error)
{
    for (GList *link = port->flights.head; link; link = link->next) {
        const Flight *flight = link->data;
        for (size_t i = flight->next; i < flight->exchanges->len; i++)
            if (answer_at(port, flight, i, value) == ANSWER_OK)
                return true;
    }
    return insist(port, (Request){.address = DP_RDBUFF, .read = true}, value, error);
}

static bool clear_overrun(BlindPort *port, Flight *flight, GError **error)
{
    uint32_t value = 0;
    if (!codec_of(port)->posts_everything)
        return insist(port, (Request){DP_ABORT, false, ABORT_CLEAR_OVERRUN}, &value, error);

    Exchange *refused = exchange_at(flight, flight->next);
    if (!find_delayed_word(port, &value, error))
        return false;
    if (refused->yields)
        batch_push_word(flight->batch, value);
    refused->yields = false;
    /* The overrun stopped accesses to APs only, so DP_SELECT has run ahead. */
    uint32_t control = CTRL_POWER | CTRL_DETECT_OVERRUN | CTRL_STICKY_OVERRUN;
    return insist(port, (Request){DP_CTRL_STAT, false, control}, &value, error) &&
           insist(port, (Request){DP_SELECT, false, refused->select}, &value, error);
}

static bool complete(BlindPort *port, Flight *flight, GError **error)
{
    Nanoseconds deadline = 0;
    for (bool first_try = true;; first_try = false) {
        size_t before = flight->next;
        if (!land(port, flight, error))
            return false;
        Answer answer = take_words(port, flight);
        if (answer == ANSWER_OK && first_try && port->extra_idle_cycles)
            port->extra_idle_cycles--;
        if (first_try || flight->next > before)
            deadline = clock_now() + WAIT_PATIENCE;
        if (answer != ANSWER_WAIT || clock_now() > deadline)
            return check_answer(answer, error);

        if (!land_all(port, error) || !clear_overrun(port, flight, error))
            return false;
        port->extra_idle_cycles = MIN(2 * port->extra_idle_cycles + 2, MOST_EXTRA_IDLE_CYCLES);
        exchange_at(flight, flight->next)->idle_before = 0;
        for (GList *link = port->flights.head; link; link = link->next)
            launch(port, link->data);
    }
}

void blind_port_submit(BlindPort *port, Batch *batch, unsigned idle_cycles)
{
    Flight *flight = g_new0(Flight, 1);
    flight->batch = batch;
    flight->exchanges = g_array_sized_new(FALSE, FALSE, sizeof(Exchange), batch->reads);
    flight->idle_cycles = idle_cycles;

    Planner planner = {.port = port, .flight = flight};
    for (size_t i = 0; i < batch->accesses->len; i++)
        plan_access(&planner, batch_access(batch, i));
    if (planner.unconfirmed)
        plan_rdbuff(&planner);
    g_queue_push_tail(&port->flights, flight);
    launch(port, flight);
}

bool blind_port_collect(BlindPort *port, GError **error)
{
    g_autofree Flight *flight = g_queue_peek_head(&port->flights);
    if (!flight->error && !complete(port, flight, &flight->error)) {
        land_all(port, NULL);
        for (GList *link = port->flights.head->next; link; link = link->next)
            ((Flight *)link->data)->error = g_error_copy(flight->error);
    }
    g_queue_pop_head(&port->flights);
    g_array_unref(flight->exchanges);
    clocks_free(flight->clocks);
    if (flight->error)
        g_propagate_error(error, flight->error);
    return !flight->error;
}
