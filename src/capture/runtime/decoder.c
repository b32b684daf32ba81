/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/runtime/decoder.h"

#include <inttypes.h>

#define TABLE_VERSION 1
#define MAX_CAPACITY 65536

enum {
    LABEL_MAGIC = 0,
    LABEL_VERSION = 8,
    LABEL_CAPACITY = 12,
    LABEL_TABLE = 16,
};

size_t decoder_label_size(const TableDecoder *decoder)
{
    return LABEL_TABLE + decoder->address_size;
}

bool decoder_start(TableDecoder *decoder, const uint8_t *label, GError **error)
{
    const TableKind *kind = decoder->kind;
    bool ours = memcmp(label + LABEL_MAGIC, kind->magic, sizeof kind->magic) == 0;
    uint32_t version = decoder_word(decoder, label + LABEL_VERSION);
    if (ours && version != TABLE_VERSION)
        return fail(error, ERROR_UNSUPPORTED,
                    "the firmware's %s has version %" PRIu32 ", and this ocdprof reads version %d: "
                    "rebuild it with the sources in " PKGDATADIR "/runtime",
                    kind->symbol, version, TABLE_VERSION);

    uint32_t capacity = decoder_word(decoder, label + LABEL_CAPACITY);
    if (!ours || capacity > MAX_CAPACITY ||
        decoder_field(decoder, label + LABEL_TABLE, decoder->address_size) != decoder->address ||
        decoder->size != kind->header_size + capacity * kind->row_size(decoder->address_size))
        return fail(error, ERROR_INVALID,
                    "the target does not have the ELF file's %s: it runs other firmware",
                    kind->symbol);
    decoder->capacity = capacity;
    decoder->seen = g_malloc0(decoder->size);
    return true;
}

void decoder_clear(TableDecoder *decoder)
{
    g_clear_pointer(&decoder->seen, g_free);
}

uint32_t decoder_growth(const TableDecoder *decoder, const uint8_t *bytes, size_t offset)
{
    return decoder_word(decoder, bytes + offset) - decoder_word(decoder, decoder->seen + offset);
}

uint32_t decoder_take_growth(TableDecoder *decoder, const uint8_t *bytes, size_t offset)
{
    uint32_t growth = decoder_growth(decoder, bytes, offset);
    memcpy(decoder->seen + offset, bytes + offset, TABLE_WORD);
    return growth;
}

bool decoder_find_function(const TableDecoder *decoder, uint64_t address, uint64_t *start,
                           GError **error)
{
    address &= ~UINT64_C(1); /* the Thumb bit */
    const Function *function = symbols_function(decoder->symbols, address);
    if (!function)
        return fail(error, ERROR_INVALID,
                    "%s is corrupt, or the target runs other firmware: there is no function at "
                    "0x%08" PRIx64,
                    decoder->kind->symbol, address);
    *start = function->address;
    return true;
}
