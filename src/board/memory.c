/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/memory.h"

#include <inttypes.h>

#define WORD 4u

bool check_address_range(const Target *core, uint64_t address, uint64_t size, GError **error)
{
    uint64_t last = UINT64_MAX >> (64 - 8 * core->address_size);
    if (address > last || (size > 0 && size - 1 > last - address))
        return fail(error, ERROR_INVALID,
                    "%" PRIu64 " bytes at 0x%08" PRIx64 " go past the end of the address space",
                    size, address);
    return true;
}

/* A bank whose size only a flash driver could find out is left to the check by reading back. */
static bool touches_flash(const BoardTarget *target, uint64_t address, size_t size)
{
    for (unsigned i = 0; i < target->flash_banks->len; i++) {
        const FlashBank *bank = target->flash_banks->pdata[i];
        if (bank->size && address < bank->base + bank->size && bank->base < address + size)
            return true;
    }
    return false;
}

bool read_image_bytes(Target *core, uint64_t address, uint8_t *bytes, size_t size, GError **error)
{
    if (!target_read_memory(core, address, WORD, bytes, size, error))
        return fail_within(error, "cannot read memory at 0x%08" PRIx64 ": ", address);
    target_hide_breakpoints(core, address, bytes, size);
    return true;
}

/* Sets *same to how many bytes, from the start, memory holds already. */
static bool compare(Target *core, uint64_t address, const uint8_t *bytes, size_t size, size_t *same,
                    GError **error)
{
    g_autofree uint8_t *present = g_malloc(size);
    if (!read_image_bytes(core, address, present, size, error))
        return false;
    *same = 0;
    while (*same < size && present[*same] == bytes[*same])
        ++*same;
    return true;
}

static bool fail_not_ram(uint64_t address, GError **error)
{
    return fail(error, ERROR_UNSUPPORTED,
                "the memory at 0x%08" PRIx64 " holds other bytes and is not RAM. " FLASH_ADVICE,
                address);
}

/* Only reading back tells RAM from memory that ignores writes. */
static bool write_ram(Target *core, uint64_t address, const uint8_t *bytes, size_t size,
                      GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!target_write_memory(core, address, WORD, bytes, size, &failure) &&
        !error_is(failure, ERROR_FAULT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    size_t same;
    return compare(core, address, bytes, size, &same, error) &&
           (same == size || fail_not_ram(address + same, error));
}

bool load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                 bool *written, GError **error)
{
    Target *core = board_target_ready(target, error);
    size_t same = 0;
    if (!core || !check_address_range(core, address, size, error) ||
        (size > 0 && !compare(core, address, bytes, size, &same, error)))
        return false;
    if (same == size)
        return true;

    same -= MIN(same, (address + same) % WORD);
    address += same;
    bytes += same;
    size -= same;
    if (touches_flash(target, address, size))
        return fail_not_ram(address, error);
    if (target_has_patched_code(core, address, size))
        return fail(error, ERROR_STATE, "a software breakpoint lies in the way; remove it first");
    *written = true;
    /* One word first: a flash controller counts stray writes as errors. */
    size_t first = MIN(size, WORD - address % WORD);
    return write_ram(core, address, bytes, first, error) &&
           (first == size || write_ram(core, address + first, bytes + first, size - first, error));
}

bool board_load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                       GError **error)
{
    bool written = false;
    return load_memory(target, address, bytes, size, &written, error);
}
