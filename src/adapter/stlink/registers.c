/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Single registers of the debug port and its access ports, at a round trip each. */
#include "adapter/stlink/probe.h"
#include "adapter/transfer.h"
#include "base/bytes.h"

enum {
    PORT_DP = 0xFFFF, /* in the place of an AP's number */

    SELECT_AP_SHIFT = 24,
    SELECT_AP_BANK = 0xF0,
    SELECT_DP_BANK = 0x0F,
    BANK_SHIFT = 4,

    REGISTER_CSW = 0x00,
    REGISTER_IDR = 0xFC,
    CSW_WORDS_ASCENDING = 0x12,

    ABORT_CLEAR_ALL = 0x1E,
    STAT_STICKY_BITS = 0x32,
    CTRL_POWER_UP = 0x50000000,
};

static StLinkCommand register_command(uint8_t code, unsigned port, unsigned reg)
{
    StLinkCommand command = DEBUG_COMMAND(code);
    store_le(command.bytes + 2, 2, port);
    store_le(command.bytes + 4, 2, reg);
    return command;
}

static bool read_register(StLink *link, unsigned port, unsigned reg, uint32_t *value,
                          GError **error)
{
    if (!stlink_call(link, register_command(DEBUG_READ_REGISTER, port, reg), 8, error))
        return false;
    *value = load_le(link->reply->data + 4, 4);
    return true;
}

static bool write_register(StLink *link, unsigned port, unsigned reg, uint32_t value,
                           GError **error)
{
    StLinkCommand command = register_command(DEBUG_WRITE_REGISTER, port, reg);
    store_le(command.bytes + 6, 4, value);
    return stlink_call(link, command, 2, error);
}

bool stlink_open_ap(StLink *link, unsigned ap, GError **error)
{
    if (!link->aps[ap].is_open && stlink_has(link, FEATURE_OPEN_AP) &&
        !stlink_call(link, DEBUG_COMMAND(DEBUG_OPEN_AP, ap), 2, error))
        return false;
    link->aps[ap].is_open = true;
    return true;
}

bool stlink_set_csw(StLink *link, unsigned ap, uint32_t csw, GError **error)
{
    if (link->aps[ap].csw != csw &&
        !write_register(link, ap, REGISTER_CSW, csw | CSW_WORDS_ASCENDING, error))
        return false;
    link->aps[ap].csw = csw;
    return true;
}

void stlink_clear_fault(StLink *link, const GError *failure)
{
    if (!error_is(failure, ERROR_FAULT) || !stlink_has(link, FEATURE_REGISTERS))
        return;
    if (link->adapter.transport == TRANSPORT_SWD)
        write_register(link, PORT_DP, DP_ABORT, ABORT_CLEAR_ALL, NULL);
    else
        write_register(link, PORT_DP, DP_CTRL_STAT, CTRL_POWER_UP | STAT_STICKY_BITS, NULL);
}

/* Turns a transfer's address into the port and register that the firmware wants. */
static bool resolve(StLink *link, uint64_t address, unsigned *port, unsigned *reg, GError **error)
{
    *reg = address & ~TRANSFER_AP;
    if (address & TRANSFER_AP) {
        *port = link->select >> SELECT_AP_SHIFT;
        *reg |= link->select & SELECT_AP_BANK;
        /* Opening fails for an AP that is not there, and its ID is how to find that out. */
        return *reg == REGISTER_IDR || stlink_open_ap(link, *port, error);
    }
    *port = PORT_DP;
    if (*reg != DP_CTRL_STAT || !(link->select & SELECT_DP_BANK))
        return true;
    *reg |= (link->select & SELECT_DP_BANK) << BANK_SHIFT;
    return stlink_require(link, FEATURE_BATCHES, "a banked DP register", error);
}

static bool read_transfer(StLink *link, uint64_t address, uint32_t *value, GError **error)
{
    unsigned port, reg;
    if (!resolve(link, address, &port, &reg, error) ||
        !read_register(link, port, reg, value, error))
        return false;
    /* On JTAG, older V2 firmware returns the scan before, and leaves this one in RDBUFF. */
    bool is_late = port == PORT_DP && link->adapter.transport == TRANSPORT_JTAG &&
                   link->hardware == 2 && !stlink_has(link, FEATURE_BATCHES);
    return !is_late || read_register(link, PORT_DP, DP_RDBUFF, value, error);
}

static bool write_transfer(StLink *link, uint64_t address, uint32_t value, GError **error)
{
    if (address == DP_SELECT) {
        link->select = value;
        return true;
    }
    unsigned port, reg;
    if (!resolve(link, address, &port, &reg, error) ||
        !write_register(link, port, reg, value, error))
        return false;
    if (port == PORT_DP)
        return true;
    if (reg == REGISTER_CSW)
        link->aps[port].csw = 0;
    /* The firmware answers before the write has landed. */
    return read_register(link, PORT_DP, DP_RDBUFF, &value, error);
}

static bool run_access(StLink *link, Batch *batch, const Access *access, GError **error)
{
    if (access->kind == ACCESS_WRITE)
        return write_transfer(link, access->address, access->value, error);
    if (access->kind == ACCESS_DELAY) {
        clock_sleep(access->value);
        return true;
    }
    for (uint32_t i = 0, value; i < access->count; i++) {
        if (!read_transfer(link, access->address, &value, error))
            return false;
        if (access_yields_words(access))
            batch_push_word(batch, value);
    }
    return true;
}

static bool run_batch(void *link, void *job, GError **error)
{
    Batch *batch = job;
    if (!stlink_require(link, FEATURE_REGISTERS, "access to DP and AP registers", error))
        return false;
    for (size_t i = 0; i < batch->accesses->len; i++) {
        if (!run_access(link, batch, batch_access(batch, i), error)) {
            stlink_clear_fault(link, *error);
            return false;
        }
    }
    return true;
}

static void submit(Adapter *adapter, Batch *batch)
{
    worker_submit(((StLink *)adapter)->worker, run_batch, batch, NULL);
}

bool stlink_collect(Adapter *adapter, G_GNUC_UNUSED Batch *batch, GError **error)
{
    return worker_collect(((StLink *)adapter)->worker, error);
}

/* The firmware finds the debug port in the chain by itself. */
static bool select_tap(G_GNUC_UNUSED Adapter *adapter, G_GNUC_UNUSED const uint8_t *ir_lengths,
                       G_GNUC_UNUSED unsigned count, G_GNUC_UNUSED unsigned index,
                       G_GNUC_UNUSED GError **error)
{
    return true;
}

const TransferLevel stlink_transfers = {select_tap, submit, stlink_collect};
