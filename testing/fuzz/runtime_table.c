/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The runtime's tables. The first byte chooses the kind; a label and snapshots follow. */
#include "stand_ins/stand_ins.h"

#include "capture/runtime/decoder.h"

#define CAPACITY 3

/* Firmware with a function at every 16 bytes of its first 256. */
STAND_IN(symbols_function, const Function *, G_GNUC_UNUSED const Symbols *symbols, uint64_t address)
{
    static Function function = {.symbol = "function", .size = 16};
    function.address = address - address % function.size;
    return address < 256 ? &function : NULL;
}

static void decode_snapshots(TableDecoder *decoder, const uint8_t *bytes, size_t count)
{
    const TableKind *kind = decoder->kind;
    g_autoptr(Profile) profile = profile_new();
    unsigned core = profile_core_index(profile, "core");
    for (size_t epoch = 0; epoch < count; epoch++) {
        /* A copy of its own, so that the sanitizer sees where the table ends. */
        g_autofree uint8_t *table = g_memdup2(bytes + epoch * decoder->size, decoder->size);
        if (kind->is_being_written && kind->is_being_written(decoder, table, epoch))
            continue;
        if (kind->skip_bank && epoch == 0)
            kind->skip_bank(decoder, table, epoch + 1);
        kind->decode(decoder, table, epoch, profile, core, NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    TableDecoder decoder = {.kind = bytes[0] & 1 ? &timing_table : &call_table,
                            .address_size = bytes[0] & 2 ? 8 : 4,
                            .endian = bytes[0] & 4 ? ENDIAN_BIG : ENDIAN_LITTLE};
    decoder.size =
        decoder.kind->header_size + CAPACITY * decoder.kind->row_size(decoder.address_size);
    size_t start = 1 + decoder_label_size(&decoder);
    if (size >= start && decoder_start(&decoder, bytes + 1, NULL))
        decode_snapshots(&decoder, bytes + start, (size - start) / decoder.size);
    decoder_clear(&decoder);
    return 0;
}
