/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Wakes a debug port and powers it up, and does so again after a failure. */
#include "port/dap_state.h"
#include "port/dp_registers.h"
#include "port/swd.h"

#define POWER_UP_TIMEOUT (500 * MILLISECOND)
#define ADIV6_DP_VERSION 3
#define FEWEST_ADDRESS_BITS 12
/* A JTAG-DP's IDCODE has no version of the architecture, but ADIv6 has two part numbers. */
#define ADIV6_IDCODE_MASK 0x0FFFEFFFu
#define ADIV6_IDCODE 0x0BA06477u

static bool write_port(Dap *dap, unsigned address, uint32_t value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, address, value);
    dap_submit_plain(dap, batch);
    return dap_collect_plain(dap, batch, error);
}

static bool read_port(Dap *dap, unsigned address, uint32_t *value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_read(batch, address);
    dap_submit_plain(dap, batch);
    if (!dap_collect_plain(dap, batch, error))
        return false;
    *value = batch_word(batch, 0);
    return true;
}

static bool try_swd_sequence(Dap *dap, void (*sequence)(Clocks *), GError **error)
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
    if (try_swd_sequence(dap, dap->multidrop ? swd_wake_from_dormant : swd_switch_from_jtag,
                         &cause))
        return true;
    if (error_is(cause, ERROR_WIRE))
        return try_swd_sequence(dap, dap->multidrop ? swd_switch_from_jtag : swd_wake_from_dormant,
                                error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool says_adiv6(const Dap *dap)
{
    return on_jtag(dap) ? (dap->id & ADIV6_IDCODE_MASK) == ADIV6_IDCODE
                        : DPIDR_VERSION(dap->id) >= ADIV6_DP_VERSION;
}

static bool address_tap(Dap *dap, GError **error)
{
    if (host_drives_wire(dap))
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
    dap->adiv6 |= says_adiv6(dap); /* it decides how the first transfer is made */
    /* A reset makes a router drop the TAPs that it has enabled, so do without one if possible. */
    bool in_step = chain->opening == chain->adapter->openings;
    return (in_step || jtag_chain_reset(chain, error)) && address_tap(dap, error);
}

static uint32_t control_bits(const Dap *dap)
{
    uint32_t jtag_clears = CTRL_STICKY_ERROR | CTRL_STICKY_COMPARE | CTRL_STICKY_OVERRUN;
    return CTRL_POWER | (host_drives_wire(dap) ? CTRL_DETECT_OVERRUN : 0) |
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

/* A probe that runs the port clears a bus fault itself. Connecting anew would stop its SWO. */
static bool probe_has_recovered(Dap *dap)
{
    uint32_t status;
    return dap->state->recovery == RECOVER_FAULT && write_port(dap, DP_SELECT, 0, NULL) &&
           read_port(dap, DP_CTRL_STAT, &status, NULL) &&
           (status & (CTRL_DEBUG_POWER_ACK | CTRL_STICKY_ERROR)) == CTRL_DEBUG_POWER_ACK;
}

static bool start_port(Dap *dap, GError **error)
{
    if (probe_runs_port(dap))
        return probe_has_recovered(dap) || start_port_in_probe(dap, error);
    if (dap->state->recovery >= RECOVER_CONNECTION &&
        !(on_jtag(dap) ? wake_jtag : wake_swd)(dap, error))
        return false;
    return clear_errors(dap, error) && power_up(dap, error) && learn_version(dap, error);
}

static bool recover(Dap *dap, GError **error)
{
    Adapter *adapter = dap_adapter(dap);
    DapState *state = dap->state;
    if (state->recovery == RECOVER_LINK && state->opening == adapter->openings)
        adapter_close(adapter);
    if (!adapter_open(adapter, error))
        return false;
    state->opening = adapter->openings;
    state->select = state->select1 = SELECT_UNKNOWN;
    dap->epoch++;

    g_autoptr(GError) cause = NULL;
    if (!start_port(dap, &cause)) {
        state->recovery = RECOVER_CONNECTION;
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
    state->recovery = RECOVER_NOTHING;
    adapter->addressed_port = dap;
    return true;
}

bool dap_prepare(Dap *dap, GError **error)
{
    Adapter *adapter = dap_adapter(dap);
    if (!adapter->is_open || adapter->addressed_port != dap)
        dap->state->recovery = MAX(dap->state->recovery, RECOVER_CONNECTION);
    return dap->state->recovery == RECOVER_NOTHING || recover(dap, error);
}

void dap_note_failure(Dap *dap, const GError *failure)
{
    Recovery needed = RECOVER_CONNECTION;
    if (error_is(failure, ERROR_LINK))
        needed = RECOVER_LINK;
    else if (error_is(failure, ERROR_FAULT) || error_is(failure, ERROR_UNSUPPORTED))
        needed = RECOVER_FAULT;
    dap->state->recovery = MAX(dap->state->recovery, needed);
    dap->state->stalled |= error_is(failure, ERROR_WAIT);
}

bool dap_connect(Dap *dap, GError **error)
{
    LINK_LOCKED(dap_adapter(dap)->lock);
    dap->state->recovery = MAX(dap->state->recovery, RECOVER_CONNECTION);
    return recover(dap, error);
}

void dap_disconnect(Dap *dap)
{
    DapState *state = dap->state;
    if (!state->ever_connected)
        return;
    LINK_LOCKED(dap_adapter(dap)->lock);
    if (probe_runs_port(dap) || state->recovery == RECOVER_LINK || !dap_adapter(dap)->is_open)
        return;
    uint32_t control = state->found_powered || dap->keep_power ? CTRL_POWER : 0;
    if (dap_prepare(dap, NULL) && clear_errors(dap, NULL))
        write_port(dap, DP_CTRL_STAT, control, NULL);
    state->recovery = RECOVER_CONNECTION;
}
