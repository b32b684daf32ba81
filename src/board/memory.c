/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/memory.h"

#include "board/memory_map.h"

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

/* Only reading back tells RAM from ROM. */
static bool write_ram(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                      GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!board_overwrite(target, address, WORD, bytes, size, &failure) &&
        !error_is(failure, ERROR_FAULT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    size_t same;
    return compare(target->target, address, bytes, size, &same, error) &&
           (same == size ||
            fail(error, ERROR_UNSUPPORTED,
                 "the memory at 0x%08" PRIx64 " holds other bytes and is not RAM. " FLASH_ADVICE,
                 address + same));
}

static bool check_unpatched(const Target *core, uint64_t address, size_t size, GError **error)
{
    return !target_has_patched_code(core, address, size) ||
           fail(error, ERROR_STATE, "a software breakpoint lies in the way; remove it first");
}

bool board_load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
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
    if (board_may_be_flash(target, address, size))
        return fail(error, ERROR_UNSUPPORTED,
                    "the memory at 0x%08" PRIx64 " holds other bytes and is not RAM, unless "
                    "'ram_region' says so. " FLASH_ADVICE,
                    address);
    if (!check_unpatched(core, address, size, error))
        return false;
    *written = true;
    return write_ram(target, address, bytes, size, error);
}

bool board_write_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                        GError **error)
{
    if (board_may_be_flash(target, address, size))
        return board_load_memory(target, address, bytes, size, &(bool){false}, error);
    Target *core = board_target_ready(target, error);
    return core && check_address_range(core, address, size, error) &&
           check_unpatched(core, address, size, error) &&
           board_overwrite(target, address, WORD, bytes, size, error);
}
