/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/dap.h"

#include "port/blind.h"
#include "port/dp_registers.h"
#include "port/mem_ap.h"
#include "port/swd.h"

#include <inttypes.h>

#define POWER_UP_TIMEOUT (500 * MILLISECOND)
#define SELECT_UNKNOWN UINT64_MAX
#define REGISTER_IN_BANK 0x0Cu
#define LAST_ADIV5_AP 255
#define ADIV6_DP_VERSION 3
#define FEWEST_ADDRESS_BITS 12
/* A JTAG-DP's IDCODE has no version of the architecture, but ADIv6 has two part numbers. */
#define ADIV6_IDCODE_MASK 0x0FFFEFFFu
#define ADIV6_IDCODE 0x0BA06477u

/* What the next use must mend first; each includes those before it. */
typedef enum {
    MEND_NOTHING,
    MEND_FAULT,      /* a sticky error */
    MEND_CONNECTION, /* the wire is out of step, or the port lost power */
    MEND_LINK,       /* the probe must be reopened */
} Mending;

struct DapState {
    Mending mending;
    bool stalled;     /* a transfer must be aborted */
    unsigned opening; /* of the adapter, when it connected */
    bool ever_connected, found_powered;
    uint64_t select, select1;
    BlindPort *blind;
    GHashTable *mem_aps; /* by number */
};

static bool on_jtag(const Dap *dap)
{
    return dap_adapter(dap)->transport == TRANSPORT_JTAG;
}

static bool is_blind(const Dap *dap)
{
    return !dap_adapter(dap)->driver->transfers;
}

static bool probe_runs_port(const Dap *dap)
{
    return dap_adapter(dap)->driver->memory;
}

Dap *dap_new(const char *name, JtagTap *tap)
{
    Dap *dap = g_new0(Dap, 1);
    dap->name = g_strdup(name);
    dap->tap = tap;
    dap->state = g_new0(DapState, 1);
    dap->state->mending = MEND_CONNECTION;
    dap->state->blind = blind_port_new(tap);
    dap->state->mem_aps =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)mem_ap_free);
    return dap;
}

void dap_free(Dap *dap)
{
    g_hash_table_unref(dap->state->mem_aps);
    blind_port_free(dap->state->blind);
    g_free(dap->state);
    g_free(dap->name);
    g_free(dap);
}

MemAp *mem_ap_get(Dap *dap, uint64_t number)
{
    MemAp *ap = g_hash_table_lookup(dap->state->mem_aps, &number);
    if (!ap) {
        ap = mem_ap_new(dap, number);
        g_hash_table_insert(dap->state->mem_aps, g_memdup2(&number, sizeof number), ap);
    }
    return ap;
}

/* Plain transfers, with no thought for the port's state. */

static void submit_transfers(Dap *dap, Batch *batch)
{
    if (is_blind(dap))
        blind_port_submit(dap->state->blind, batch, dap->idle_cycles);
    else
        dap_adapter(dap)->driver->transfers->submit(dap_adapter(dap), batch);
}

static bool collect_transfers(Dap *dap, Batch *batch, GError **error)
{
    if (is_blind(dap))
        return blind_port_collect(dap->state->blind, error);
    return dap_adapter(dap)->driver->transfers->collect(dap_adapter(dap), batch, error);
}

static bool write_port(Dap *dap, unsigned address, uint32_t value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, address, value);
    submit_transfers(dap, batch);
    return collect_transfers(dap, batch, error);
}

static bool read_port(Dap *dap, unsigned address, uint32_t *value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_read(batch, address);
    submit_transfers(dap, batch);
    if (!collect_transfers(dap, batch, error))
        return false;
    *value = batch_word(batch, 0);
    return true;
}

/* Connecting. */

static bool greet_swd(Dap *dap, void (*sequence)(Clocks *), GError **error)
{
    g_autoptr(Clocks) clocks = clocks_new();
    sequence(clocks);
    if (dap->multidrop)
        swd_select_target(clocks, dap->target_select);
    return adapter_run_clocks(dap_adapter(dap), clocks, error) &&
           read_port(dap, DP_IDR, &dap->id, error);
}

static bool wake_swd(Dap *dap, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (greet_swd(dap, dap->multidrop ? swd_wake_from_dormant : swd_switch_from_jtag, &cause))
        return true;
    if (error_is(cause, ERROR_WIRE))
        return greet_swd(dap, dap->multidrop ? swd_switch_from_jtag : swd_wake_from_dormant, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool address_tap(Dap *dap, GError **error)
{
    if (is_blind(dap))
        return true;
    GPtrArray *taps = dap->tap->chain->taps;
    g_autoptr(GByteArray) ir_lengths = g_byte_array_new();
    unsigned index = 0;
    for (unsigned i = 0; i < taps->len; i++) {
        const JtagTap *tap = g_ptr_array_index(taps, i);
        if (tap == dap->tap)
            index = ir_lengths->len;
        if (tap->enabled)
            g_byte_array_append(ir_lengths, &(uint8_t){tap->ir_length}, 1);
    }
    Adapter *adapter = dap_adapter(dap);
    return adapter->driver->transfers->select_tap(adapter, ir_lengths->data, ir_lengths->len, index,
                                                  error);
}

static bool wake_jtag(Dap *dap, GError **error)
{
    JtagChain *chain = dap->tap->chain;
    if (!dap->tap->enabled)
        return fail(error, ERROR_STATE, "TAP %s is disabled", dap->tap->name);
    dap->id = dap->tap->idcode;
    /* A reset makes a router drop the TAPs that it has enabled, so do without one if possible. */
    bool in_step = chain->opening == chain->adapter->openings;
    return (in_step || jtag_chain_reset(chain, error)) && address_tap(dap, error);
}

static uint32_t control_bits(const Dap *dap)
{
    uint32_t jtag_clears = CTRL_STICKY_ERROR | CTRL_STICKY_COMPARE | CTRL_STICKY_OVERRUN;
    return CTRL_POWER | (is_blind(dap) ? CTRL_DETECT_OVERRUN : 0) |
           (on_jtag(dap) ? jtag_clears : 0);
}

static bool clear_errors(Dap *dap, GError **error)
{
    uint32_t abort =
        (dap->state->stalled ? ABORT_TRANSFER : 0) | (on_jtag(dap) ? 0 : ABORT_CLEAR_ALL);
    if ((abort && !write_port(dap, DP_ABORT, abort, error)) ||
        !write_port(dap, DP_SELECT, 0, error))
        return false;
    dap->state->stalled = false;
    dap->state->select = 0;
    return true;
}

/* On JTAG this also clears the sticky errors. */
static bool power_up(Dap *dap, GError **error)
{
    uint32_t status;
    if (!read_port(dap, DP_CTRL_STAT, &status, error) ||
        !write_port(dap, DP_CTRL_STAT, control_bits(dap), error))
        return false;
    if (!dap->state->ever_connected)
        dap->state->found_powered = status & CTRL_DEBUG_POWER;

    uint32_t acks =
        CTRL_DEBUG_POWER_ACK | (dap->ignore_system_power_ack ? 0 : CTRL_SYSTEM_POWER_ACK);
    for (Nanoseconds deadline = clock_now() + POWER_UP_TIMEOUT; (status & acks) != acks;) {
        bool last_chance = clock_now() > deadline;
        if (!read_port(dap, DP_CTRL_STAT, &status, error))
            return false;
        if (last_chance && (status & acks) != acks)
            return fail(error, ERROR_TIMEOUT, "the chip's debug logic does not power up");
    }
    return true;
}

static bool says_adiv6(const Dap *dap)
{
    return on_jtag(dap) ? (dap->id & ADIV6_IDCODE_MASK) == ADIV6_IDCODE
                        : DPIDR_VERSION(dap->id) >= ADIV6_DP_VERSION;
}

static bool learn_version(Dap *dap, GError **error)
{
    if (dap->adiv6 && !on_jtag(dap) && !says_adiv6(dap))
        return fail(error, ERROR_INVALID, "DPIDR 0x%08x is that of an ADIv5 port; remove -adiv6",
                    dap->id);
    dap->adiv6 |= says_adiv6(dap);
    if (!dap->adiv6 || dap->address_bits)
        return true;
    uint32_t id;
    dap->state->select = SELECT_UNKNOWN;
    if (!write_port(dap, DP_SELECT, DP_IDR1 >> 4, error) || !read_port(dap, DP_IDR, &id, error) ||
        !write_port(dap, DP_SELECT, 0, error))
        return false;
    dap->address_bits = CLAMP(id & DPIDR1_ADDRESS_BITS, FEWEST_ADDRESS_BITS, 64);
    return true;
}

static bool start_port_in_probe(Dap *dap, GError **error)
{
    Adapter *adapter = dap_adapter(dap);
    const char *need = dap->multidrop ? "SWD multi-drop" : "ADIv6";
    if (!dap->multidrop && !dap->adiv6) {
        if (!adapter->driver->memory->connect(adapter, &dap->id, error))
            return false;
        if (!says_adiv6(dap))
            return true;
    }
    return fail(error, ERROR_UNSUPPORTED,
                "%s probes cannot do %s, which this chip needs; use a CMSIS-DAP, FTDI or J-Link "
                "probe",
                adapter->driver->name, need);
}

static bool start_port(Dap *dap, GError **error)
{
    if (probe_runs_port(dap))
        return start_port_in_probe(dap, error);
    if (dap->state->mending >= MEND_CONNECTION &&
        !(on_jtag(dap) ? wake_jtag : wake_swd)(dap, error))
        return false;
    return clear_errors(dap, error) && power_up(dap, error) && learn_version(dap, error);
}

static bool mend(Dap *dap, GError **error)
{
    Adapter *adapter = dap_adapter(dap);
    DapState *state = dap->state;
    if (state->mending == MEND_LINK && state->opening == adapter->openings)
        adapter_close(adapter);
    if (!adapter_open(adapter, error))
        return false;
    state->opening = adapter->openings;
    state->select = state->select1 = SELECT_UNKNOWN;
    dap->epoch++;

    g_autoptr(GError) cause = NULL;
    if (!start_port(dap, &cause)) {
        state->mending = MEND_CONNECTION;
        dap_note_failure(dap, cause);
        if (!error_is(cause, ERROR_WIRE)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        g_autofree char *advice = adapter_explain_silence(adapter);
        return fail(error, ERROR_WIRE, "%s: %s", cause->message, advice);
    }
    if (!state->ever_connected && !on_jtag(dap))
        g_message("SWD DPIDR 0x%08x", dap->id);
    state->ever_connected = true;
    state->mending = MEND_NOTHING;
    adapter->addressed_port = dap;
    return true;
}

bool dap_prepare(Dap *dap, GError **error)
{
    Adapter *adapter = dap_adapter(dap);
    if (!adapter->is_open || adapter->addressed_port != dap)
        dap->state->mending = MAX(dap->state->mending, MEND_CONNECTION);
    return dap->state->mending == MEND_NOTHING || mend(dap, error);
}

void dap_note_failure(Dap *dap, const GError *failure)
{
    Mending needed = MEND_CONNECTION;
    if (error_is(failure, ERROR_LINK))
        needed = MEND_LINK;
    else if (error_is(failure, ERROR_FAULT) || error_is(failure, ERROR_UNSUPPORTED))
        needed = MEND_FAULT;
    dap->state->mending = MAX(dap->state->mending, needed);
    dap->state->stalled |= error_is(failure, ERROR_WAIT);
}

bool dap_connect(Dap *dap, GError **error)
{
    LINK_LOCKED(dap_adapter(dap)->lock);
    dap->state->mending = MAX(dap->state->mending, MEND_CONNECTION);
    return mend(dap, error);
}

void dap_disconnect(Dap *dap)
{
    DapState *state = dap->state;
    if (!state->ever_connected)
        return;
    LINK_LOCKED(dap_adapter(dap)->lock);
    if (probe_runs_port(dap) || state->mending == MEND_LINK || !dap_adapter(dap)->is_open)
        return;
    uint32_t control = state->found_powered || dap->keep_power ? CTRL_POWER : 0;
    if (dap_prepare(dap, NULL) && clear_errors(dap, NULL))
        write_port(dap, DP_CTRL_STAT, control, NULL);
    state->mending = MEND_CONNECTION;
}

/* Batches. */

/* Whether all that the port needs is to be picked again, from among those on its SWD line. */
static bool is_only_deselected(const Dap *dap)
{
    const Adapter *adapter = dap_adapter(dap);
    return dap->multidrop && !on_jtag(dap) && dap->state->mending == MEND_NOTHING &&
           adapter->is_open && dap->state->opening == adapter->openings &&
           adapter->addressed_port && adapter->addressed_port != dap;
}

/* It has kept its power and its AP registers, so this takes one round trip. */
static Batch *begin_with_switch(Dap *dap, GError **error)
{
    Adapter *adapter = dap_adapter(dap);
    g_autoptr(Clocks) clocks = clocks_new();
    swd_line_reset(clocks);
    swd_select_target(clocks, dap->target_select);
    adapter->addressed_port = NULL;
    GError *failure = NULL;
    if (!adapter_run_clocks(adapter, clocks, &failure)) {
        dap_note_failure(dap, failure);
        g_propagate_error(error, failure);
        return NULL;
    }
    adapter->addressed_port = dap;
    dap->state->select = SELECT_UNKNOWN;

    /* A line reset must be followed by this read, and may count as an overrun. */
    Batch *batch = batch_new();
    batch_repeat(batch, ACCESS_SPIN, DP_IDR, 1);
    batch_write(batch, DP_ABORT, ABORT_CLEAR_OVERRUN);
    return batch;
}

Batch *dap_begin(Dap *dap, GError **error)
{
    if (is_only_deselected(dap))
        return begin_with_switch(dap, error);
    return dap_prepare(dap, error) ? batch_new() : NULL;
}

static void select_banks(Dap *dap, Batch *batch, uint32_t select)
{
    if (select != dap->state->select)
        batch_write(batch, DP_SELECT, select);
    dap->state->select = select;
}

static void select_address(Dap *dap, Batch *batch, uint64_t address)
{
    if (dap->address_bits > 32 && address >> 32 != dap->state->select1) {
        dap->state->select1 = address >> 32;
        select_banks(dap, batch, DP_SELECT1 >> 4);
        batch_write(batch, DP_SELECT1 & REGISTER_IN_BANK, address >> 32);
    }
    select_banks(dap, batch, address & SELECT_ADDRESS);
}

uint64_t dap_select_ap(Dap *dap, Batch *batch, uint64_t ap, unsigned reg)
{
    if (dap->adiv6)
        select_address(dap, batch, ap + reg);
    else
        select_banks(dap, batch, ap << SELECT_AP_SHIFT | (reg & SELECT_AP_BANK));
    return TRANSFER_AP | (reg & REGISTER_IN_BANK);
}

/* A JTAG-DP tells of a fault only in CTRL/STAT, so each batch ends by reading that. */
static bool ends_with_status(const Dap *dap)
{
    return on_jtag(dap) && !probe_runs_port(dap);
}

void dap_submit(Dap *dap, Batch *batch)
{
    if (ends_with_status(dap)) {
        if (dap->state->select & SELECT_DP_BANK)
            select_banks(dap, batch, 0);
        batch_read(batch, DP_CTRL_STAT);
    }
    submit_transfers(dap, batch);
}

static bool check_status(Batch *batch, GError **error)
{
    uint32_t status = batch_word(batch, batch->words->len - 1);
    g_array_set_size(batch->words, batch->words->len - 1);
    if ((status & CTRL_STICKY_ERROR) || !(status & CTRL_DEBUG_POWER_ACK))
        return fail(error, ERROR_FAULT, TRANSFER_FAULT_TEXT);
    return true;
}

bool dap_collect(Dap *dap, Batch *batch, GError **error)
{
    GError *failure = NULL;
    if (collect_transfers(dap, batch, &failure) &&
        (!ends_with_status(dap) || check_status(batch, &failure)))
        return true;
    if (ends_with_status(dap)) /* there is no telling which words came before a fault */
        g_array_set_size(batch->words, 0);
    dap_note_failure(dap, failure);
    g_propagate_error(error, failure);
    return false;
}

/* Single registers. */

uint64_t dap_last_ap(const Dap *dap)
{
    return dap->adiv6 ? UINT64_MAX >> (64 - dap->address_bits) & -(uint64_t)AP_SPAN : LAST_ADIV5_AP;
}

static bool check_ap(const Dap *dap, uint64_t ap, GError **error)
{
    if (!(ap & ~dap_last_ap(dap)))
        return true;
    if (!dap->adiv6)
        return fail(error, ERROR_INVALID, "access ports are numbered from 0 to %d", LAST_ADIV5_AP);
    return fail(error, ERROR_INVALID,
                "this is an ADIv6 port: an access port is named by its address, a multiple of %#x "
                "up to %#" PRIx64,
                AP_SPAN, dap_last_ap(dap));
}

/* Reads into *value, or writes it. `ap` is NULL for the debug port's own registers. */
static bool access_register(Dap *dap, const uint64_t *ap, unsigned reg, AccessKind kind,
                            uint32_t *value, GError **error)
{
    LINK_LOCKED(dap_adapter(dap)->lock);
    if (ap && !(dap_prepare(dap, error) && check_ap(dap, *ap, error)))
        return false;
    g_autoptr(Batch) batch = dap_begin(dap, error);
    if (!batch)
        return false;
    uint64_t address = reg & REGISTER_IN_BANK;
    if (ap)
        address = dap_select_ap(dap, batch, *ap, reg);
    else if (address == DP_CTRL_STAT || (dap->adiv6 && address == DP_IDR && kind == ACCESS_READ))
        select_banks(dap, batch, reg >> 4 & SELECT_DP_BANK);

    if (kind == ACCESS_READ)
        batch_read(batch, address);
    else
        batch_write(batch, address, *value);
    dap_submit(dap, batch);
    bool done = dap_collect(dap, batch, error);
    if (done && kind == ACCESS_READ)
        *value = batch_word(batch, 0);
    dap->state->select = dap->state->select1 = SELECT_UNKNOWN;
    dap->epoch++;
    return done;
}

bool dap_read_dp(Dap *dap, unsigned reg, uint32_t *value, GError **error)
{
    return access_register(dap, NULL, reg, ACCESS_READ, value, error);
}

bool dap_write_dp(Dap *dap, unsigned reg, uint32_t value, GError **error)
{
    if (reg == DP_CTRL_STAT && is_blind(dap))
        value |= CTRL_DETECT_OVERRUN;
    return access_register(dap, NULL, reg, ACCESS_WRITE, &value, error);
}

bool dap_read_ap(Dap *dap, uint64_t ap, unsigned reg, uint32_t *value, GError **error)
{
    return access_register(dap, &ap, reg, ACCESS_READ, value, error);
}

bool dap_write_ap(Dap *dap, uint64_t ap, unsigned reg, uint32_t value, GError **error)
{
    return access_register(dap, &ap, reg, ACCESS_WRITE, &value, error);
}
