/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The accesses of port/mem_ap.h that wait for their result. */
#include "base/bytes.h"
#include "port/mem_ap.h"

#include <inttypes.h>
#include <string.h>

/* Bounds a batch's memory, and how long a capture waits for the lock. */
#define BLOCK_BYTES 16384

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

/* *narrowest is 4 only if the span needs narrower accesses and the port has none. */
static bool check_access(MemAp *ap, uint64_t address, unsigned width, size_t size,
                         unsigned *narrowest, GError **error)
{
    *narrowest = 1;
    return check_span(address, size, error) && (size == 0 || (width | address | size) % 4 == 0 ||
                                                mem_ap_narrowest_access(ap, narrowest, error));
}

static bool read_blocks(MemAp *ap, uint64_t address, unsigned width, uint8_t *bytes, size_t size,
                        GError **error)
{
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

bool mem_ap_read(MemAp *ap, uint64_t address, unsigned width, uint8_t *bytes, size_t size,
                 GError **error)
{
    unsigned narrowest;
    if (!check_access(ap, address, width, size, &narrowest, error))
        return false;
    if (narrowest == 1)
        return read_blocks(ap, address, width, bytes, size, error);

    size_t skipped = address % 4, widened = (skipped + size + 3) / 4 * 4;
    g_autofree uint8_t *words = g_malloc(widened);
    if (!read_blocks(ap, address - skipped, 4, words, widened, error))
        return false;
    memcpy(bytes, words + skipped, size);
    return true;
}

bool mem_ap_write(MemAp *ap, uint64_t address, unsigned width, const uint8_t *bytes, size_t size,
                  GError **error)
{
    unsigned narrowest;
    if (!check_access(ap, address, width, size, &narrowest, error))
        return false;
    /* Writing back the rest of a word could clear a register's flags, or undo the core's store. */
    if ((address | size) % narrowest)
        return fail(error, ERROR_UNSUPPORTED, "this access port can write only whole 32-bit words");
    width = MAX(width, narrowest);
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
