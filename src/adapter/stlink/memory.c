/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Batches of memory accesses. Each goes the fastest way that the firmware has: a block for
 * consecutive addresses, a stream for one address many times, and a list for scattered words.
 * Old firmware has neither streams nor lists, and takes a round trip for each word.
 */
#include "adapter/stlink/probe.h"
#include "adapter/transfer.h"
#include "adapter/usb_frames.h"
#include "base/bytes.h"

#include <math.h>
#include <string.h>

enum {
    WORD = 4,
    MAX_STREAM_WORDS = 1536,
    MAX_BYTE_BLOCK = 64,
    BLOCK_BOUNDARY = 1024, /* an AP's address may wrap here */

    V2_LIST_ITEMS = 64,
    MAX_LIST_ITEMS = 1227,
    ITEM_ADDRESS = 1,
    ITEM_WRITE = 2,
    ITEM_READ = 3,
    ITEM_SELECT_AP = 5,
    TRANSFERS_PER_LISTED_READ = 3, /* TAR, DRW and RDBUFF */

    TIMING_TRIES = 8,

    /* Every debug component has an ID register here, and reading it disturbs nothing. */
    COMPONENT_MASK = 0xFFF,
    COMPONENT_ID_OFFSET = 0xFF0,
};

typedef struct {
    uint8_t code;
    bool yields_word;
    uint32_t operand;
} Item;

typedef struct {
    StLink *link;
    unsigned ap;
    uint32_t csw;
    Batch *batch;
    Item list[MAX_LIST_ITEMS]; /* not yet sent */
    size_t listed;
} Job;

static double transfer_seconds(const Job *job)
{
    return (double)SWD_TRANSFER_CLOCKS / job->link->adapter.clock_hz;
}

static double listed_read_seconds(const Job *job)
{
    return fmax(to_seconds(job->link->listed_read_time),
                TRANSFERS_PER_LISTED_READ * transfer_seconds(job));
}

/* Lists. The first item of each names the AP. */

static size_t list_capacity(const Job *job)
{
    return (job->link->hardware == 2 ? V2_LIST_ITEMS : MAX_LIST_ITEMS) - 1;
}

static bool send_list(const Job *job, size_t count, GError **error)
{
    size_t operands_at = (count + WORD - 1) / WORD * WORD;
    uint8_t data[MAX_LIST_ITEMS * (1 + WORD) + WORD] = {0};
    for (size_t i = 0; i < count; i++) {
        Item item = i == 0 ? (Item){ITEM_SELECT_AP, .operand = job->ap} : job->list[i - 1];
        data[i] = item.code;
        store_le(data + operands_at + i * WORD, WORD, item.operand);
    }
    StLinkCommand command = DEBUG_COMMAND(DEBUG_SEND_LIST);
    store_le(command.bytes + 2, WORD, count);
    return stlink_send(job->link, command, data, operands_at + count * WORD, error);
}

static bool flush_list(Job *job, GError **error)
{
    if (job->listed == 0)
        return true;
    size_t count = 1 + job->listed;
    job->listed = 0;
    if (!stlink_set_csw(job->link, job->ap, job->csw, error) || !send_list(job, count, error) ||
        !stlink_ask(job->link, DEBUG_COMMAND(DEBUG_FETCH_LIST), 2 * count * WORD, error))
        return false;

    const uint8_t *values = job->link->reply->data, *statuses = values + count * WORD;
    for (size_t i = 0; i < count; i++) {
        if (!stlink_check_status(load_le(statuses + i * WORD, WORD), error))
            return false;
        if (i > 0 && job->list[i - 1].yields_word)
            batch_push_word(job->batch, load_le(values + i * WORD, WORD));
    }
    return true;
}

static bool make_room(Job *job, size_t items, GError **error)
{
    return job->listed + items <= list_capacity(job) || flush_list(job, error);
}

static size_t items_for(const Access *access)
{
    return access->kind == ACCESS_WRITE ? 2 : access->count;
}

/* It must fit an empty list. */
static bool add_to_list(Job *job, const Access *access, GError **error)
{
    if (!make_room(job, items_for(access), error))
        return false;
    if (access->kind == ACCESS_WRITE) {
        job->list[job->listed++] = (Item){ITEM_ADDRESS, .operand = access->address};
        job->list[job->listed++] = (Item){ITEM_WRITE, .operand = access->value};
        return true;
    }
    for (uint32_t i = 0; i < access->count; i++)
        job->list[job->listed++] = (Item){ITEM_READ, access_yields_words(access), access->address};
    return true;
}

/* Blocks and streams. Their data carries no status, which takes a command of its own. */

static StLinkCommand block_command(const Job *job, uint8_t code, uint32_t address, size_t size)
{
    StLinkCommand command = DEBUG_COMMAND(code);
    store_le(command.bytes + 2, 4, address);
    store_le(command.bytes + 6, 2, size);
    if (stlink_has(job->link, FEATURE_BATCHES))
        store_le(command.bytes + 8, 4, (job->csw & ~UINT32_C(0xFF)) | job->ap);
    return command;
}

static bool check_block(StLink *link, GError **error)
{
    bool is_long = stlink_has(link, FEATURE_LONG_STATUS);
    return stlink_ask(link, DEBUG_COMMAND(is_long ? DEBUG_LONG_STATUS : DEBUG_SHORT_STATUS),
                      is_long ? 12 : 2, error) &&
           stlink_check_status(load_le(link->reply->data, 2), error);
}

static bool try_block(Job *job, StLinkCommand command, bool writes, uint8_t *data, size_t size,
                      GError **error)
{
    StLink *link = job->link;
    if (writes)
        return stlink_send(link, command, data, size, error) && check_block(link, error);
    if (!stlink_ask(link, command, MAX(size, 2), error)) /* a lone byte comes padded */
        return false;
    memcpy(data, link->reply->data, size);
    return check_block(link, error);
}

static bool move_block(Job *job, uint8_t code, bool writes, uint32_t address, uint8_t *data,
                       size_t size, GError **error)
{
    if (!flush_list(job, error))
        return false;
    StLinkCommand command = block_command(job, code, address, size);
    for (unsigned attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        if (try_block(job, command, writes, data, size, &failure))
            return true;
        if (!error_is(failure, ERROR_WAIT) || attempt == STLINK_WAIT_ATTEMPTS) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        clock_sleep(attempt * MILLISECOND);
    }
}

static void push_values(Job *job, const Access *access, const uint8_t *data, size_t count)
{
    for (size_t i = 0; i < count && access_yields_words(access); i++)
        batch_push_word(job->batch, load_le(data + i * access->size, access->size));
}

static bool read_stream(Job *job, const Access *access, GError **error)
{
    uint8_t data[MAX_STREAM_WORDS * WORD];
    for (size_t left = access->count, count; left > 0; left -= count) {
        count = access->kind == ACCESS_SAMPLE
                    ? fit_to_frames(MAX_STREAM_WORDS, transfer_seconds(job), job->link->usb_frame)
                    : MAX_STREAM_WORDS;
        count = MIN(count, left);
        if (!move_block(job, DEBUG_READ_STREAM, false, access->address, data, count * WORD, error))
            return false;
        push_values(job, access, data, count);
    }
    return true;
}

static uint8_t block_code(const Job *job, unsigned size, bool writes)
{
    if (size == WORD)
        return writes ? DEBUG_WRITE_32 : DEBUG_READ_32;
    if (size == 2 && stlink_has(job->link, FEATURE_HALFWORDS))
        return writes ? DEBUG_WRITE_16 : DEBUG_READ_16;
    return writes ? DEBUG_WRITE_8 : DEBUG_READ_8;
}

/* How many accesses like this one a block can hold from `address` on. */
static size_t block_capacity(const Job *job, const Access *access, uint32_t address)
{
    if (!access->increment)
        return 1;
    size_t size = BLOCK_BOUNDARY - address % BLOCK_BOUNDARY;
    if (block_code(job, access->size, false) == DEBUG_READ_8)
        size = MIN(size, MAX_BYTE_BLOCK);
    return size / access->size;
}

static bool read_blocks(Job *job, const Access *access, GError **error)
{
    uint8_t data[BLOCK_BOUNDARY];
    uint32_t address = access->address;
    for (size_t left = access->count, count; left > 0; left -= count) {
        count = MIN(left, block_capacity(job, access, address));
        if (!move_block(job, block_code(job, access->size, false), false, address, data,
                        count * access->size, error))
            return false;
        push_values(job, access, data, count);
        address += access->increment ? count * access->size : 0;
    }
    return true;
}

/* Writes the access at *index and those that continue it, and leaves *index at the last of them. */
static bool write_block(Job *job, size_t *index, GError **error)
{
    const Access *first = batch_access(job->batch, *index);
    size_t limit =
        MIN(block_capacity(job, first, first->address), job->batch->accesses->len - *index);
    uint8_t data[BLOCK_BOUNDARY];
    size_t size = 0;
    for (const Access *access = first; access < first + limit; access++, size += first->size) {
        if (access->kind != ACCESS_WRITE || access->size != first->size ||
            access->address != first->address + size)
            break;
        store_le(data + size, first->size, access->value);
    }
    *index += size / first->size - 1;
    return move_block(job, block_code(job, first->size, true), true, first->address, data, size,
                      error);
}

/* Single words, which come with their status. */
static bool move_words(Job *job, const Access *access, GError **error)
{
    bool writes = access->kind == ACCESS_WRITE;
    StLinkCommand command = DEBUG_COMMAND(writes ? DEBUG_WRITE_WORD : DEBUG_READ_WORD);
    store_le(command.bytes + 2, WORD, access->address);
    if (writes) {
        store_le(command.bytes + 6, WORD, access->value);
        return stlink_call(job->link, command, 2, error);
    }
    for (uint32_t i = 0; i < access->count; i++) {
        if (!stlink_call(job->link, command, 2 * WORD, error))
            return false;
        push_values(job, access, job->link->reply->data + WORD, 1);
    }
    return true;
}

/* Delays. The firmware has no delay, so they are made of reads. */

static size_t items_until_delay(const Batch *batch, size_t index)
{
    size_t items = 0;
    for (; index < batch->accesses->len && batch_access(batch, index)->kind != ACCESS_DELAY;
         index++)
        items += items_for(batch_access(batch, index));
    return items;
}

/* A harmless register to read. Samples and writes go to a debug component; reads may go to RAM. */
static bool find_id_register(const Batch *batch, size_t index, uint64_t *address)
{
    for (size_t n = 0; n < batch->accesses->len; n++) {
        const Access *access = batch_access(batch, (index + n) % batch->accesses->len);
        if (access->kind == ACCESS_SAMPLE || access->kind == ACCESS_WRITE) {
            *address = (access->address & ~COMPONENT_MASK) | COMPONENT_ID_OFFSET;
            return true;
        }
    }
    return false;
}

/*
 * What follows a delay stays in one list, since it may hold a core halted. The end of the delay
 * goes into that list too: only there does it shift the sample against the USB frames. Whole
 * frames, which shift nothing, go before it as a stream if they do not fit.
 */
static bool add_delay(Job *job, size_t index, GError **error)
{
    const Batch *batch = job->batch;
    Nanoseconds delay = batch_access(batch, index)->value;
    size_t following = items_until_delay(batch, index + 1);
    Access spin = {ACCESS_SPIN, .size = WORD};
    if (following == 0 || !stlink_has(job->link, FEATURE_BATCHES) ||
        !find_id_register(batch, index, &spin.address)) {
        if (!flush_list(job, error))
            return false;
        clock_sleep(delay);
        return true;
    }

    double read_seconds = listed_read_seconds(job);
    size_t room = list_capacity(job) - MIN(following, list_capacity(job));
    if (to_seconds(delay) / read_seconds > room) {
        Nanoseconds whole_frames = delay - delay % job->link->usb_frame;
        spin.count = lround(to_seconds(whole_frames) / transfer_seconds(job));
        if (!read_stream(job, &spin, error))
            return false;
        delay -= whole_frames;
    }
    spin.count = MIN((size_t)lround(to_seconds(delay) / read_seconds), room);
    return make_room(job, spin.count + following, error) && add_to_list(job, &spin, error);
}

static bool run_access(Job *job, size_t *index, GError **error)
{
    const Access *access = batch_access(job->batch, *index);
    if (access->kind == ACCESS_DELAY)
        return add_delay(job, *index, error);
    if (access->address > UINT32_MAX)
        return fail(error, ERROR_UNSUPPORTED, "an ST-Link has only 32 address bits");
    if (access->increment || access->size != WORD)
        return access->kind == ACCESS_WRITE ? write_block(job, index, error)
                                            : read_blocks(job, access, error);
    if (!stlink_has(job->link, FEATURE_BATCHES))
        return move_words(job, access, error);
    if (items_for(access) < V2_LIST_ITEMS)
        return add_to_list(job, access, error);
    return read_stream(job, access, error);
}

static bool run_accesses(Job *job, GError **error)
{
    StLink *link = job->link;
    if (job->ap >= STLINK_AP_COUNT)
        return fail(error, ERROR_UNSUPPORTED, "an ST-Link cannot reach AP %u", job->ap);
    if (job->ap != 0 && !stlink_require(link, FEATURE_BATCHES, "memory behind this AP", error))
        return false;
    if (!stlink_open_ap(link, job->ap, error))
        return false;
    for (size_t i = 0; i < job->batch->accesses->len; i++)
        if (!run_access(job, &i, error))
            return false;
    return flush_list(job, error);
}

static bool run_job(void *link, void *job, GError **error)
{
    if (run_accesses(job, error))
        return true;
    stlink_clear_fault(link, *error);
    return false;
}

void stlink_submit_memory(Adapter *adapter, unsigned ap, uint32_t csw, Batch *batch)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.link = (StLink *)adapter, .ap = ap, .csw = csw, .batch = batch};
    worker_submit(job->link->worker, run_job, job, g_free);
}

/* Keeps in *quickest the shortest time that a full list of such items has taken. */
static bool time_list(Job *job, Item item, Nanoseconds *quickest, GError **error)
{
    while (job->listed < list_capacity(job))
        job->list[job->listed++] = item;
    Nanoseconds start = clock_now();
    bool done = flush_list(job, error);
    Nanoseconds took = clock_now() - start;
    *quickest = MIN(*quickest, took);
    return done;
}

/* A list of addresses takes as long over USB as one of reads, and no time on the wire. */
bool stlink_time_access(Adapter *adapter, unsigned ap, uint32_t csw, uint32_t address,
                        Nanoseconds *duration, GError **error)
{
    StLink *link = (StLink *)adapter;
    g_autofree Job *job = g_new(Job, 1);
    *job = (Job){.link = link, .ap = ap, .csw = csw};
    if (!stlink_open_ap(link, ap, error))
        return false;
    Nanoseconds reads = INT64_MAX, addresses = INT64_MAX;
    for (unsigned i = 0; i < TIMING_TRIES; i++)
        if (!time_list(job, (Item){ITEM_READ, .operand = address}, &reads, error) ||
            !time_list(job, (Item){ITEM_ADDRESS, .operand = address}, &addresses, error))
            return false;
    link->listed_read_time = (reads - addresses) / (Nanoseconds)list_capacity(job);
    *duration = (Nanoseconds)(listed_read_seconds(job) * SECOND);
    return true;
}
