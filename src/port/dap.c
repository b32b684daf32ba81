/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/dap.h"

#include "port/dap_state.h"
#include "port/dp_registers.h"
#include "port/mem_ap.h"
#include "port/swd.h"

#include <inttypes.h>

#define REGISTER_IN_BANK 0x0Cu
#define LAST_ADIV5_AP 255

Dap *dap_new(const char *name, JtagTap *tap)
{
    Dap *dap = g_new0(Dap, 1);
    dap->name = g_strdup(name);
    dap->tap = tap;
    dap->state = g_new0(DapState, 1);
    dap->state->recovery = RECOVER_CONNECTION;
    dap->state->wire_dp = wire_dp_new(tap);
    dap->state->mem_aps =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)mem_ap_free);
    return dap;
}

void dap_free(Dap *dap)
{
    g_hash_table_unref(dap->state->mem_aps);
    wire_dp_free(dap->state->wire_dp);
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

void dap_submit_plain(Dap *dap, Batch *batch)
{
    if (host_drives_wire(dap))
        wire_dp_submit(dap->state->wire_dp, batch, dap->idle_cycles);
    else
        dap_adapter(dap)->driver->transfers->submit(dap_adapter(dap), batch);
}

bool dap_collect_plain(Dap *dap, Batch *batch, GError **error)
{
    if (host_drives_wire(dap))
        return wire_dp_collect(dap->state->wire_dp, error);
    return dap_adapter(dap)->driver->transfers->collect(dap_adapter(dap), batch, error);
}

/* Batches. */

/* Whether the port needs nothing, except perhaps to be selected among those on its SWD line. */
static bool is_ready_on_multidrop(const Dap *dap)
{
    const Adapter *adapter = dap_adapter(dap);
    return dap->multidrop && !on_jtag(dap) && dap->state->recovery == RECOVER_NOTHING &&
           adapter->is_open && dap->state->opening == adapter->openings && adapter->addressed_port;
}

/* Where the host deals with WAIT, selecting a port would clear the overrun that holds back the
 * batches behind a refused one. */
bool dap_shares_pipeline(const Dap *dap, const Dap *other)
{
    return dap == other || (dap_adapter(dap) == dap_adapter(other) && !host_drives_wire(dap) &&
                            is_ready_on_multidrop(dap) && is_ready_on_multidrop(other));
}

/* The port has kept its power and its AP registers, so nothing has to be waited for. */
static Batch *begin_with_selection(Dap *dap)
{
    Clocks *clocks = dap->state->next_selection = clocks_new();
    swd_line_reset(clocks);
    swd_select_target(clocks, dap->target_select);
    dap_adapter(dap)->driver->clocks->submit(dap_adapter(dap), clocks);
    dap_adapter(dap)->addressed_port = dap;
    dap->state->select = SELECT_UNKNOWN;

    /* A line reset must be followed by this read, and may count as an overrun. */
    Batch *batch = batch_new();
    batch_repeat(batch, ACCESS_SPIN, DP_IDR, 1);
    batch_write(batch, DP_ABORT, ABORT_CLEAR_OVERRUN);
    return batch;
}

bool dap_checks_guards(const Dap *dap)
{
    return dap_adapter(dap)->traits.checks_guards && !host_drives_wire(dap);
}

Batch *dap_begin(Dap *dap, GError **error)
{
    if (is_ready_on_multidrop(dap) && dap_adapter(dap)->addressed_port != dap)
        return begin_with_selection(dap);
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
    g_queue_push_tail(&dap->state->selections, g_steal_pointer(&dap->state->next_selection));
    dap_submit_plain(dap, batch);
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
    Adapter *adapter = dap_adapter(dap);
    GError *failure = NULL;
    g_autoptr(Clocks) selection = g_queue_pop_head(&dap->state->selections);
    bool selected = !selection || adapter->driver->clocks->collect(adapter, selection, &failure);
    if (!selected)
        adapter->addressed_port = NULL;
    if (dap_collect_plain(dap, batch, selected ? &failure : NULL) && selected &&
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
    if (reg == DP_CTRL_STAT && host_drives_wire(dap))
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
