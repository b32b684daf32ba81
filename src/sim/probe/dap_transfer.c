/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DAP_Transfer and DAP_TransferBlock. They make the same accesses, and report the same counts, as
 * Arm's reference firmware: a posted read counts as done before its data has arrived. */
#include "sim/probe/dap_command.h"

enum {
    MATCH_VALUE = 1 << 4,
    MATCH_MASK = 1 << 5,
};

enum {
    VALUE_MISMATCH = 1 << 4
}; /* in a status, beside the Ack */

/* What the accesses so far have left to do. */
typedef struct {
    unsigned posted;      /* the read whose data is still to come, or 0 */
    bool unchecked_write; /* the last access was a write, which may yet fail */
} Outstanding;

bool dap_take_tap(CmsisDap *dap)
{
    DpMaster *master = &dap->master;
    master->tap = dap_take(dap, 1);
    master->instruction = 0; /* the firmware does not remember it between commands */
    return master->mode == DP_MASTER_SWD ||
           (master->mode == DP_MASTER_JTAG && master->tap < master->tap_count);
}

static Ack access_with(CmsisDap *dap, unsigned request, uint32_t data)
{
    return dp_master_access(&dap->master, request, &data);
}

static Ack read_into_response(CmsisDap *dap, unsigned request)
{
    uint32_t data = 0;
    Ack ack = dp_master_access(&dap->master, request, &data);
    if (ack == ACK_OK)
        dap_put(dap, 4, data);
    return ack;
}

static unsigned read_until_match(CmsisDap *dap, unsigned request, uint32_t value)
{
    Ack ack = dp_master_is_posted(&dap->master, request) ? access_with(dap, request, 0) : ACK_OK;
    for (unsigned tries = 0; ack == ACK_OK; tries++) {
        uint32_t data = 0;
        ack = dp_master_access(&dap->master, request, &data);
        if (ack == ACK_OK && (data & dap->match_mask) == value)
            break;
        if (ack != ACK_OK || tries == dap->match_retries)
            return ack | VALUE_MISMATCH;
    }
    return ack;
}

static unsigned transfer_one(CmsisDap *dap, Outstanding *outstanding, unsigned request,
                             uint32_t operand)
{
    bool is_plain_read = (request & (REQUEST_READ | MATCH_VALUE)) == REQUEST_READ;
    if (outstanding->posted) {
        if (is_plain_read && !((request ^ outstanding->posted) & REQUEST_AP))
            return read_into_response(dap, request);
        outstanding->posted = 0;
        Ack ack = read_into_response(dap, REQUEST_RDBUFF);
        if (ack != ACK_OK)
            return ack;
    }

    if ((request & (REQUEST_READ | MATCH_MASK)) == MATCH_MASK) {
        dap->match_mask = operand;
        return ACK_OK;
    }
    outstanding->unchecked_write = !(request & REQUEST_READ);
    if (outstanding->unchecked_write)
        return access_with(dap, request, operand);
    if (!is_plain_read)
        return read_until_match(dap, request, operand);
    if (!dp_master_is_posted(&dap->master, request))
        return read_into_response(dap, request);
    outstanding->posted = request;
    return access_with(dap, request, 0);
}

static Ack settle(CmsisDap *dap, Outstanding outstanding)
{
    if (outstanding.posted)
        return read_into_response(dap, REQUEST_RDBUFF);
    if (outstanding.unchecked_write || dap->master.mode == DP_MASTER_JTAG)
        return access_with(dap, REQUEST_RDBUFF, 0);
    return ACK_OK;
}

void dap_transfer(CmsisDap *dap)
{
    bool going = dap_take_tap(dap);
    unsigned count = dap_take(dap, 1), done = 0, status = 0;
    size_t header = dap->response->len;
    dap_put(dap, 2, 0);

    Outstanding outstanding = {0};
    for (unsigned i = 0; i < count; i++) {
        unsigned request = dap_take(dap, 1);
        uint32_t operand =
            !(request & REQUEST_READ) || request & MATCH_VALUE ? dap_take(dap, 4) : 0;
        if (going && !dap->cut_short) {
            status = transfer_one(dap, &outstanding, request, operand);
            going = status == ACK_OK;
            done += going;
        }
    }
    if (status == ACK_OK)
        status = settle(dap, outstanding);
    dap->response->data[header] = done;
    dap->response->data[header + 1] = status;
}

static Ack read_block(CmsisDap *dap, unsigned request, unsigned count, unsigned *done)
{
    bool posted = dp_master_is_posted(&dap->master, request);
    Ack ack = posted ? access_with(dap, request, 0) : ACK_OK;
    while (ack == ACK_OK && *done < count) {
        ack = read_into_response(dap, posted && *done + 1 == count ? REQUEST_RDBUFF : request);
        *done += ack == ACK_OK;
    }
    return ack;
}

static Ack write_block(CmsisDap *dap, unsigned request, const uint8_t *words, unsigned count,
                       unsigned *done)
{
    for (; *done < count; ++*done) {
        Ack ack = access_with(dap, request, load_le(words + 4 * *done, 4));
        if (ack != ACK_OK)
            return ack;
    }
    return access_with(dap, REQUEST_RDBUFF, 0);
}

void dap_transfer_block(CmsisDap *dap)
{
    bool connected = dap_take_tap(dap);
    unsigned count = dap_take(dap, 2), request = dap_take(dap, 1), done = 0, status = 0;
    size_t header = dap->response->len;
    dap_put(dap, 3, 0);

    const uint8_t *words = dap->next;
    for (unsigned i = 0; i < count && !(request & REQUEST_READ); i++)
        dap_take(dap, 4);
    if (connected && count && !dap->cut_short)
        status = request & REQUEST_READ ? read_block(dap, request, count, &done)
                                        : write_block(dap, request, words, count, &done);
    store_le(dap->response->data + header, 2, done);
    dap->response->data[header + 2] = status;
}
