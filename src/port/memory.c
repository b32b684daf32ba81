/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The accesses of port/mem_ap.h that wait for their result. */
#include "base/bytes.h"
#include "port/mem_ap.h"

#include <inttypes.h>

/* Bounds a batch's memory, and how long a capture waits for the lock. */
#define BLOCK_BYTES 16384

#define TIMING_SPAN (16 * MILLISECOND)
#define TIMING_TRIES 3
#define FEWEST_TIMED_READS 2
#define MOST_TIMED_READS 65535

bool mem_ap_run(MemAp *ap, Batch *batch, GError **error)
{
    LINK_LOCKED(mem_ap_adapter(ap)->lock);
    mem_ap_submit(ap, batch);
    return mem_ap_collect(ap, batch, error);
}

static bool check_span(uint64_t address, size_t size, GError **error)
{
    const uint64_t space = UINT64_C(1) << 32;
    return (address < space && size <= space - address) ||
           fail(error, ERROR_INVALID, "%zu bytes at 0x%" PRIx64 " lie beyond the 32-bit bus", size,
                address);
}

bool mem_ap_read_word(MemAp *ap, uint64_t address, uint32_t *value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_read(batch, address);
    if (!check_span(address, sizeof *value, error) || !mem_ap_run(ap, batch, error))
        return false;
    *value = batch_word(batch, 0);
    return true;
}

bool mem_ap_write_word(MemAp *ap, uint64_t address, uint32_t value, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    batch_write(batch, address, value);
    return check_span(address, sizeof value, error) && mem_ap_run(ap, batch, error);
}

/* The longest run of equal, aligned accesses at the start of the span. */
static Access first_block(AccessKind kind, uint64_t address, unsigned width, size_t size)
{
    unsigned wanted = MIN(width, 4), unit = wanted;
    while (address % unit || size < unit)
        unit /= 2;
    uint32_t count = unit == wanted ? MIN(size, BLOCK_BYTES) / unit : 1;
    return (Access){
        .kind = kind, .address = address, .count = count, .size = unit, .increment = true};
}

bool mem_ap_read(MemAp *ap, uint64_t address, unsigned width, uint8_t *bytes, size_t size,
                 GError **error)
{
    if (!check_span(address, size, error))
        return false;
    for (size_t done = 0; done < size;) {
        Access block = first_block(ACCESS_READ, address + done, width, size - done);
        g_autoptr(Batch) batch = batch_new();
        batch_add(batch, block);
        if (!mem_ap_run(ap, batch, error))
            return false;
        for (uint32_t i = 0; i < block.count; i++, done += block.size)
            store_le(bytes + done, block.size, batch_word(batch, i));
    }
    return true;
}

bool mem_ap_write(MemAp *ap, uint64_t address, unsigned width, const uint8_t *bytes, size_t size,
                  GError **error)
{
    if (!check_span(address, size, error))
        return false;
    for (size_t done = 0; done < size;) {
        Access block = first_block(ACCESS_WRITE, address + done, width, size - done);
        g_autoptr(Batch) batch = batch_new();
        for (uint32_t i = 0; i < block.count; i++, done += block.size) {
            Access write = block;
            write.address = address + done;
            write.value = load_le(bytes + done, block.size);
            write.count = 1;
            batch_add(batch, write);
        }
        if (!mem_ap_run(ap, batch, error))
            return false;
    }
    return true;
}

/* The quickest of a few tries, since the host can only add time. */
static bool time_reads(MemAp *ap, uint64_t address, uint32_t count, unsigned tries,
                       Nanoseconds *quickest, GError **error)
{
    *quickest = INT64_MAX;
    for (unsigned i = 0; i < tries; i++) {
        g_autoptr(Batch) batch = batch_new();
        batch_repeat(batch, ACCESS_SPIN, address, count);
        Nanoseconds start = clock_now();
        if (!mem_ap_run(ap, batch, error))
            return false;
        Nanoseconds took = clock_now() - start;
        *quickest = MIN(*quickest, took);
    }
    return true;
}

bool mem_ap_time_transfer(MemAp *ap, uint64_t address, Nanoseconds *duration, GError **error)
{
    Adapter *adapter = mem_ap_adapter(ap);
    LINK_LOCKED(adapter->lock);
    Nanoseconds round_trip, span;
    if (!time_reads(ap, address, FEWEST_TIMED_READS, 2 * TIMING_TRIES, &round_trip, error))
        return false;

    size_t reads = adapter->traits.unbatched
                       ? (size_t)(TIMING_SPAN / MAX(round_trip, MICROSECOND))
                       : adapter_cycles_in(adapter, TIMING_SPAN) / SWD_TRANSFER_CLOCKS;
    reads = CLAMP(reads, 4 * FEWEST_TIMED_READS, MOST_TIMED_READS);
    if (!time_reads(ap, address, reads, TIMING_TRIES, &span, error))
        return false;
    /* No probe is twice as fast as asked: if it seems so, the round trip was timed at a bad moment.
     */
    Nanoseconds fastest = SWD_TRANSFER_CLOCKS * SECOND / adapter->clock_hz / 2;
    *duration = MAX((span - round_trip) / (Nanoseconds)(reads - FEWEST_TIMED_READS), fastest);
    return true;
}
