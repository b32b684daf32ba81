/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DAP_Transfer and DAP_TransferBlock. They make the same accesses, and report the same counts, as
 * Arm's reference firmware: a posted read counts as done before its data has arrived. */
#include "sim/probe/dap_command.h"

enum {
    MATCH_VALUE = 1 << 4,
    MATCH_MASK = 1 << 5,
};

/* In a status, beside the Ack. */
enum {
    VALUE_MISMATCH = 1 << 4,
    MISPLACED_MISMATCH = 1 << 5,
};

/* What the accesses so far have left to do. */
typedef struct {
    unsigned posted;      /* the read whose data is still to come, or 0 */
    bool unchecked_write; /* the last access was a write, which may yet fail */
    bool posted_failed;   /* so the item in hand was not begun */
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
    if (ack != ACK_OK)
        return ack;
    const CmsisDapFirmware *firmware = &dap->model.firmware;
    unsigned tries =
        firmware->misplaces_mismatch ? 1 : dap->match_retries + !firmware->counts_first_try;
    uint32_t data = 0;
    for (ack = 0; tries > 0; tries--) {
        ack = dp_master_access(&dap->master, request, &data);
        if (ack != ACK_OK || (data & dap->match_mask) == value)
            break;
    }
    if ((data & dap->match_mask) == value)
        return ack;
    return ack | (firmware->misplaces_mismatch ? MISPLACED_MISMATCH : VALUE_MISMATCH);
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
        outstanding->posted_failed = ack != ACK_OK;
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

static unsigned operand_size(unsigned request)
{
    return !(request & REQUEST_READ) || request & MATCH_VALUE ? 4 : 0;
}

/* Skips `items` from `at`, where the failed item is wrongly among them. */
static void overshoot(CmsisDap *dap, const uint8_t *at, unsigned items)
{
    for (; items > 0 && at < dap->end; items--)
        at += MIN(1 + operand_size(*at), dap->end - at);
    dap->next = at;
    dap->overshot = true;
}

void dap_transfer(CmsisDap *dap)
{
    bool going = dap_take_tap(dap);
    unsigned count = dap_take(dap, 1), done = 0, status = 0;
    size_t header = dap->response->len;
    dap_put(dap, 2, 0);

    Outstanding outstanding = {0};
    const uint8_t *read_up_to = NULL;
    for (unsigned i = 0; i < count; i++) {
        unsigned request = dap_take(dap, 1);
        uint32_t operand = dap_take(dap, operand_size(request));
        if (going && !dap->cut_short) {
            status = dap->stuck ? ACK_NONE : transfer_one(dap, &outstanding, request, operand);
            going = status == ACK_OK;
            done += going;
            read_up_to = dap->next - (outstanding.posted_failed ? operand_size(request) : 0);
        }
    }
    if (status == ACK_OK)
        status = settle(dap, outstanding);
    if (read_up_to && done < count && dap->model.firmware.overshoots)
        overshoot(dap, read_up_to, count - done);
    dap->stuck = status == ACK_NONE && dap->model.firmware.needs_reconnect;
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
