/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of -pg. Its counts are never cleared, since the firmware may write gmon.out too. */
#include "capture/runtime/decoder.h"

/* A return address may lie in the next function. This far back is within the call. */
#define SHORTEST_CALL 2

enum {
    DROPPED = 8,
    HEADER_SIZE = 16,
};

/* Two return addresses, and a count for each bank. */
static size_t row_size(unsigned address_size)
{
    return 2 * ((size_t)address_size + TABLE_WORD);
}

static size_t row_offset(const TableDecoder *decoder, size_t row)
{
    return HEADER_SIZE + row * row_size(decoder->address_size);
}

static size_t count_offset(const TableDecoder *decoder, size_t row, uint32_t epoch)
{
    return row_offset(decoder, row) + 2 * decoder->address_size + (epoch & 1) * TABLE_WORD;
}

static uint64_t call_site(const TableDecoder *decoder, const uint8_t *return_address)
{
    uint64_t address = decoder_field(decoder, return_address, decoder->address_size) & ~UINT64_C(1);
    return address - MIN(address, SHORTEST_CALL);
}

static void skip_bank(TableDecoder *decoder, const uint8_t *bytes, uint32_t epoch)
{
    for (size_t row = 0; row < decoder->capacity; row++)
        decoder_take_growth(decoder, bytes, count_offset(decoder, row, epoch));
}

static bool decode(TableDecoder *decoder, const uint8_t *bytes, uint32_t epoch, Profile *profile,
                   unsigned core, GError **error)
{
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(ProfileArc));
    for (size_t row = 0; row < decoder->capacity; row++) {
        const uint8_t *from = bytes + row_offset(decoder, row), *to = from + decoder->address_size;
        ProfileArc arc = {.core = core,
                          .from = call_site(decoder, from),
                          .count =
                              decoder_growth(decoder, bytes, count_offset(decoder, row, epoch))};
        if (arc.count == 0)
            continue;
        if (!decoder_find_function(decoder, call_site(decoder, to), &arc.to, error))
            return false;
        g_array_append_val(arcs, arc);
    }
    g_array_append_vals(profile->arcs, arcs->data, arcs->len);
    skip_bank(decoder, bytes, epoch);
    profile->call_gaps.uncounted += decoder_take_growth(decoder, bytes, DROPPED);
    return true;
}

const TableKind call_table = {
    .option = "-calls",
    .recipe = "-pg",
    .symbol = "ocdprof_calls",
    .magic = "ocdcall",
    .header_size = HEADER_SIZE,
    .row_size = row_size,
    .skip_bank = skip_bank,
    .decode = decode,
};
