/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From what a user types to an address. */
#include "base/number.h"
#include "symbol/image.h"

#include <inttypes.h>

static bool is_called(Symbols *symbols, const Function *function, const char *name)
{
    if (g_str_equal(function->symbol, name))
        return true;
    /* Only a mangled symbol is worth the look-up of its name. */
    if (function->symbol[0] != '_')
        return false;
    Frames frames = symbols_frames(symbols, function->address);
    return frames.count > 0 && g_str_equal(frames.frame[frames.count - 1].function, name);
}

bool symbols_find_address(Symbols *symbols, const char *where, uint64_t *address, GError **error)
{
    if (g_ascii_isdigit(*where))
        return parse_unsigned(where, "an address", 0, UINT64_MAX, address, error);
    const GPtrArray *images = symbols_images(symbols);
    if (images->len == 0)
        return fail(error, ERROR_INVALID, "the name '%s' needs an ELF file; give it with -elf",
                    where);

    bool found = false;
    for (unsigned i = 0; i < images->len; i++) {
        const GArray *functions = ((const Image *)images->pdata[i])->functions;
        for (unsigned n = 0; n < functions->len; n++) {
            const Function *function = &g_array_index(functions, Function, n);
            if (!is_called(symbols, function, where))
                continue;
            if (found)
                return fail(error, ERROR_INVALID,
                            "there is a '%s' at both 0x%" PRIx64 " and 0x%" PRIx64
                            "; give the address",
                            where, *address, function->address);
            found = true;
            *address = function->address;
        }
    }
    return found ||
           fail(error, ERROR_INVALID, "there is no function '%s'; it may have been inlined", where);
}

unsigned symbols_breakpoint_length(const Symbols *symbols, const Arch *arch, uint64_t address)
{
    if (arch && arch->breakpoint_length)
        return arch->breakpoint_length;
    /* Off a word boundary, and on architectures unknown here, the short kind is the only choice. */
    if (!arch || !arch->decode || address % 4 != 0)
        return 2;
    const Image *image = symbols_image(symbols, address);
    if (!image || !arch_same(image->arch, arch))
        return 0;
    if (!arch->thumb_bit)
        return arch->decode(&image->code, address).size;
    const Function *function = image_function(image, address);
    return !function ? 0 : function->thumb ? 2 : 4;
}
