/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/dmi.h"

#include "base/bytes.h"

enum {
    IR_DTMCS = 0x10,
    IR_DMI = 0x11,

    DTMCS_BITS = 32,
    DTMCS_VERSION_0_11 = 0,
    DTMCS_VERSION_CURRENT = 1, /* both 0.13 and 1.0 */
    DTMCS_DMIRESET = 1 << 16,

    OP_BITS = 2,
    DATA_BITS = 32,
    FEWEST_ADDRESS_BITS = 7,
    MOST_ADDRESS_BITS = 32,
    CYCLES_AROUND_SCAN = 5,
};

/* What a scan asks for, and what it says of the one before. */
enum {
    OP_NONE,
    OP_READ,
    OP_WRITE,

    STATUS_OK = 0,
    STATUS_BUSY = 3,
};

#define LONGEST_IDLE (2 * MILLISECOND)

/* A module counts as stuck only after both, so that a stall of the host does not decide it. */
#define TRIES_AT_LONGEST_IDLE 8
#define BUSY_PATIENCE (500 * MILLISECOND)

/* All that follows a busy scan is wasted, so dmi_run() sends no more than this at once. */
#define LONGEST_ATTEMPT_CYCLES 100000

struct Dmi {
    const JtagTap *tap;
    DmiInstructions instructions;
    unsigned address_bits, idle_hint, idle;
    bool error_sticks, out_of_step;
    unsigned failed_opening; /* the adapter's `openings` when its link failed; 0 if it has not */
    GQueue in_flight;        /* Job */
};

typedef struct {
    size_t position; /* in the clocks */
    size_t access;   /* that it starts, or the first one left over if it starts none */
    unsigned op;
} Scan;

typedef struct {
    Batch *batch;
    size_t next;      /* the first access that the module has not taken */
    bool read_is_due; /* the last one that it took was a read, and the next scan has the value */
    Clocks *clocks;
    GArray *scans;
} Job;

Adapter *dmi_adapter(const Dmi *dmi)
{
    return dmi->tap->chain->adapter;
}

static unsigned scan_bits(const Dmi *dmi)
{
    return OP_BITS + DATA_BITS + dmi->address_bits;
}

unsigned dmi_access_cycles(const Dmi *dmi)
{
    return scan_bits(dmi) + dmi->tap->chain->taps->len - 1 + CYCLES_AROUND_SCAN + dmi->idle;
}

void dmi_forget_delays(Dmi *dmi)
{
    dmi->idle = dmi->idle_hint;
}

/* Encoding. */

static void add_scan(const Dmi *dmi, Job *job, unsigned op, size_t index)
{
    const Access *access = op == OP_NONE ? &(Access){0} : batch_access(job->batch, index);
    uint8_t bits[sizeof(uint64_t) + 1];
    store_le(bits, sizeof(uint64_t),
             (access->address << DATA_BITS | access->value) << OP_BITS | op);
    bits[sizeof(uint64_t)] = access->address >> (64 - DATA_BITS - OP_BITS);
    Scan scan = {jtag_scan_dr(job->clocks, dmi->tap, bits, scan_bits(dmi)), index, op};
    g_array_append_val(job->scans, scan);
    jtag_idle(job->clocks, dmi->idle);
}

static void encode(Dmi *dmi, Job *job, size_t most_cycles)
{
    Clocks *clocks = job->clocks = clocks_new();
    job->scans = g_array_new(false, false, sizeof(Scan));
    if (dmi->error_sticks) {
        jtag_scan_ir(clocks, dmi->tap, dmi->instructions.dtmcs);
        jtag_scan_value(clocks, dmi->tap, DTMCS_DMIRESET, DTMCS_BITS);
        jtag_idle(clocks, dmi->idle);
        dmi->error_sticks = false;
    }
    jtag_scan_ir(clocks, dmi->tap, dmi->instructions.dmi);
    dmi_adapter(dmi)->addressed_port = dmi;

    size_t index = job->next;
    for (; index < job->batch->accesses->len && clocks->cycles->len < most_cycles; index++) {
        const Access *access = batch_access(job->batch, index);
        if (access->kind == ACCESS_DELAY)
            clocks_repeat(clocks, CLOCK_DELAY,
                          1 + adapter_cycles_in(dmi_adapter(dmi), access->value));
        else if (access->kind == ACCESS_SPIN)
            jtag_idle(clocks, access->count);
        else
            add_scan(dmi, job, access->kind == ACCESS_WRITE ? OP_WRITE : OP_READ, index);
    }
    add_scan(dmi, job, OP_NONE, index);
}

/* Decoding. */

static unsigned longest_idle(const Dmi *dmi)
{
    return MAX(adapter_cycles_in(dmi_adapter(dmi), LONGEST_IDLE), 64);
}

static bool explain_status(Dmi *dmi, const Job *job, const Scan *scan, GError **error)
{
    const Clocks *clocks = job->clocks;
    dmi->error_sticks = true;
    if (clocks_run_length(clocks, scan->position, CLOCK_IN, scan_bits(dmi)) == scan_bits(dmi)) {
        dmi->out_of_step = true;
        g_autofree char *advice = adapter_explain_silence(dmi_adapter(dmi));
        return fail(error, ERROR_WIRE, "no answer on the JTAG chain: %s", advice);
    }
    if (clocks_captured(clocks, scan->position, OP_BITS) != STATUS_BUSY)
        return fail(error, ERROR_WIRE, "an access to the Debug Module failed");
    return fail(error, ERROR_WAIT, "the Debug Module stays busy; it may have no clock");
}

static bool decode(Dmi *dmi, Job *job, GError **error)
{
    for (unsigned i = 0; i < job->scans->len; i++) {
        const Scan *scan = &g_array_index(job->scans, Scan, i);
        uint64_t answer = clocks_captured(job->clocks, scan->position, OP_BITS + DATA_BITS);
        if (answer % (1 << OP_BITS) != STATUS_OK)
            return explain_status(dmi, job, scan, error);
        if (job->read_is_due)
            batch_push_word(job->batch, answer >> OP_BITS);
        job->read_is_due = scan->op == OP_READ;
        job->next = scan->access + (scan->op != OP_NONE);
    }
    return true;
}

static void start(Dmi *dmi, Job *job, size_t most_cycles)
{
    encode(dmi, job, most_cycles);
    dmi_adapter(dmi)->driver->clocks->submit(dmi_adapter(dmi), job->clocks);
}

static bool finish(Dmi *dmi, Job *job, GError **error)
{
    Adapter *adapter = dmi_adapter(dmi);
    bool arrived = adapter->driver->clocks->collect(adapter, job->clocks, error);
    bool done = arrived && decode(dmi, job, error);
    if (!arrived)
        dmi->failed_opening = adapter->openings;
    g_clear_pointer(&job->clocks, clocks_free);
    g_clear_pointer(&job->scans, g_array_unref);
    return done;
}

void dmi_submit(Dmi *dmi, Batch *batch)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.batch = batch};
    g_queue_push_tail(&dmi->in_flight, job);
    if (dmi_adapter(dmi)->is_open) /* another hart, or a command, may have found it gone */
        start(dmi, job, SIZE_MAX);
}

bool dmi_collect(Dmi *dmi, GError **error)
{
    g_autofree Job *job = g_queue_pop_head(&dmi->in_flight);
    return job->clocks ? finish(dmi, job, error)
                       : fail(error, ERROR_LINK, "the link to the probe is lost");
}

/* One batch at a time. */

static bool reach_chain(Dmi *dmi, GError **error)
{
    JtagChain *chain = dmi->tap->chain;
    /* A failed link is closed only here, where no hart has a batch in flight. */
    if (dmi->failed_opening == chain->adapter->openings)
        adapter_close(chain->adapter);
    if (!adapter_open(chain->adapter, error))
        return false;
    if (!dmi->out_of_step && chain->opening == chain->adapter->openings)
        return true;
    dmi->error_sticks = true;
    dmi->out_of_step = !jtag_chain_reset(chain, error);
    return !dmi->out_of_step;
}

bool dmi_run(Dmi *dmi, Batch *batch, GError **error)
{
    Job job = {.batch = batch};
    g_array_set_size(batch->words, 0);
    if (!reach_chain(dmi, error))
        return false;
    Nanoseconds deadline = clock_now() + BUSY_PATIENCE;
    for (unsigned vain_tries = 0;;) {
        g_autoptr(GError) failure = NULL;
        start(dmi, &job, LONGEST_ATTEMPT_CYCLES);
        if (finish(dmi, &job, &failure) && job.next == batch->accesses->len)
            return true;
        if (!failure)
            continue;
        vain_tries += dmi->idle == longest_idle(dmi);
        dmi->idle = MIN(dmi->idle + dmi->idle / 2 + 1, longest_idle(dmi));
        bool stuck = vain_tries >= TRIES_AT_LONGEST_IDLE && clock_now() > deadline;
        if (stuck || !error_is(failure, ERROR_WAIT)) {
            dmi_forget_delays(dmi);
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

bool dmi_read(Dmi *dmi, unsigned address, uint32_t *value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_read(batch, address);
    if (!dmi_run(dmi, batch, error))
        return false;
    *value = batch_word(batch, 0);
    return true;
}

bool dmi_write(Dmi *dmi, unsigned address, uint32_t value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, address, value);
    return dmi_run(dmi, batch, error);
}

/* Opening. */

static bool identify(Dmi *dmi, GError **error)
{
    g_autoptr(Clocks) clocks = clocks_new();
    jtag_scan_ir(clocks, dmi->tap, dmi->instructions.dtmcs);
    size_t position = jtag_scan_value(clocks, dmi->tap, DTMCS_DMIRESET, DTMCS_BITS);
    dmi_adapter(dmi)->addressed_port = dmi;
    if (!reach_chain(dmi, error) || !adapter_run_clocks(dmi_adapter(dmi), clocks, error))
        return false;

    uint32_t dtmcs = clocks_captured(clocks, position, DTMCS_BITS), version = dtmcs & 0xF;
    dmi->address_bits = dtmcs >> 4 & 0x3F;
    dmi->idle = dmi->idle_hint = dtmcs >> 12 & 0x7;
    if (version == DTMCS_VERSION_0_11 && dmi->address_bits > 0)
        return fail(error, ERROR_UNSUPPORTED,
                    "TAP %s follows version 0.11 of the RISC-V Debug Specification; only 0.13 and "
                    "1.0 are supported",
                    dmi->tap->name);
    if (version == DTMCS_VERSION_CURRENT && dmi->address_bits >= FEWEST_ADDRESS_BITS &&
        dmi->address_bits <= MOST_ADDRESS_BITS)
        return true;
    return fail(error, ERROR_WIRE,
                "TAP %s does not answer as a RISC-V debug transport (dtmcs reads 0x%08x); check "
                "the board's power and the config's TAPs",
                dmi->tap->name, dtmcs);
}

Dmi *dmi_open(const JtagTap *tap, DmiInstructions instructions, GError **error)
{
    const Adapter *adapter = tap->chain->adapter;
    if (!adapter->driver->clocks) {
        error_set(error, ERROR_UNSUPPORTED, "%s probes reach only Arm debug ports, not RISC-V",
                  adapter->driver->name);
        return NULL;
    }
    if (adapter->transport != TRANSPORT_JTAG) {
        error_set(error, ERROR_UNSUPPORTED, "a RISC-V core needs 'transport select jtag'");
        return NULL;
    }
    g_autofree Dmi *dmi = g_new(Dmi, 1);
    *dmi = (Dmi){.tap = tap,
                 .instructions = {instructions.dtmcs ?: IR_DTMCS, instructions.dmi ?: IR_DMI}};
    return identify(dmi, error) ? g_steal_pointer(&dmi) : NULL;
}

void dmi_free(Dmi *dmi)
{
    g_free(dmi);
}
