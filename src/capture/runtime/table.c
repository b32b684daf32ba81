/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/runtime/table.h"

#include "symbol/variables.h"

#include <inttypes.h>

/* For a hook that was under way when its epoch ended. */
#define WRITER_PATIENCE (50 * MILLISECOND)

struct RuntimeTable {
    Target *target;
    TableDecoder decoder;
    uint8_t *bytes; /* as last read */

    uint32_t epoch;   /* that is to be decoded next */
    bool closing;     /* its end has been sent, but it has not been decoded */
    bool seen_partly; /* the other bank was still growing when its counts were noted */
};

/* Leaves a size of 0 if there is none. */
static DataSymbol find_data(const GArray *data_symbols, const char *name)
{
    for (unsigned i = 0; i < data_symbols->len; i++)
        if (g_str_equal(g_array_index(data_symbols, DataSymbol, i).name, name))
            return g_array_index(data_symbols, DataSymbol, i);
    return (DataSymbol){0};
}

static bool locate(TableDecoder *decoder, uint64_t *label_address, GError **error)
{
    const TableKind *kind = decoder->kind;
    const GPtrArray *images = symbols_images(decoder->symbols);
    if (images->len == 0)
        return fail(error, ERROR_INVALID, "%s needs the firmware's ELF file; give it with -elf",
                    kind->option);

    g_autofree char *label_name = g_strconcat(kind->symbol, "_label", NULL);
    const Image *owner = NULL;
    for (unsigned i = 0; i < images->len; i++) {
        const Image *image = images->pdata[i];
        g_autoptr(GArray) all = image_data_symbols(image);
        DataSymbol label = find_data(all, label_name), data = find_data(all, kind->symbol);
        if (label.size == 0 || data.size == 0)
            continue;
        /* The table of a boot loader may be where the application now has its own data. */
        if (owner)
            return fail(error, ERROR_INVALID, "%s: both %s and %s have %s; give only one of them",
                        kind->option, owner->path, image->path, kind->symbol);
        owner = image;
        *label_address = label.address;
        decoder->address = data.address;
        decoder->size = data.size;
        decoder->address_size = image->address_size;
    }
    return owner || fail(error, ERROR_INVALID,
                         "%s: the firmware has no %s; build it with %s and the sources in "
                         "%s/runtime",
                         kind->option, kind->symbol, kind->recipe, PKGDATADIR);
}

static bool read_bytes(const RuntimeTable *table, uint64_t address, uint8_t *bytes, size_t size,
                       GError **error)
{
    return target_read_memory(table->target, address, TABLE_WORD, bytes, size, error) ||
           fail_within(error, "cannot read %s: ", table->decoder.kind->symbol);
}

RuntimeTable *runtime_table_open(const TableKind *kind, Target *target, const Symbols *symbols,
                                 GError **error)
{
    RuntimeTable *table = g_new(RuntimeTable, 1);
    *table = (RuntimeTable){
        .target = target, .decoder = {.kind = kind, .symbols = symbols, .endian = target->endian}};
    uint64_t label_address = 0;
    uint8_t label[LONGEST_TABLE_LABEL];
    if (!locate(&table->decoder, &label_address, error) ||
        !read_bytes(table, label_address, label, decoder_label_size(&table->decoder), error) ||
        !decoder_start(&table->decoder, label, error)) {
        runtime_table_free(table);
        return NULL;
    }
    table->bytes = g_malloc(table->decoder.size);
    return table;
}

void runtime_table_free(RuntimeTable *table)
{
    decoder_clear(&table->decoder);
    g_free(table->bytes);
    g_free(table);
}

static bool read_first(RuntimeTable *table, size_t size, GError **error)
{
    return read_bytes(table, table->decoder.address, table->bytes, size, error);
}

static bool read_all(RuntimeTable *table, GError **error)
{
    return read_first(table, table->decoder.size, error);
}

static uint32_t epoch_read(const RuntimeTable *table)
{
    return decoder_word(&table->decoder, table->bytes);
}

/* Of the other bank, and never 0: that is what a restart leaves. */
static uint32_t next_epoch(const RuntimeTable *table)
{
    return table->epoch == UINT32_MAX ? 2 : table->epoch + 1;
}

static bool end_epoch(const RuntimeTable *table, GError **error)
{
    uint8_t word[TABLE_WORD];
    store_uint(word, sizeof word, table->decoder.endian, next_epoch(table));
    return target_write_memory(table->target, table->decoder.address, TABLE_WORD, word, sizeof word,
                               error) ||
           fail_within(error, "cannot write to %s: ", table->decoder.kind->symbol);
}

/* RAM is not judged here: at a reset vector it holds anything. */
bool runtime_table_begin(RuntimeTable *table, GError **error)
{
    if (!read_all(table, error))
        return false;
    memcpy(table->decoder.seen, table->bytes, table->decoder.size);
    table->seen_partly = table->decoder.kind->skip_bank;
    table->epoch = epoch_read(table);
    if (!end_epoch(table, error))
        return false;
    table->epoch = next_epoch(table);
    return true;
}

bool runtime_table_follow_restart(RuntimeTable *table, bool *cleared, GError **error)
{
    if (!read_first(table, TABLE_WORD, error))
        return false;
    uint32_t epoch = epoch_read(table);
    if (epoch == table->epoch || (table->closing && epoch == next_epoch(table)))
        return true;
    if (epoch != 0)
        return fail(error, ERROR_INVALID,
                    "%s is corrupt: something else has written 0x%08" PRIx32 " to its first word",
                    table->decoder.kind->symbol, epoch);
    *cleared = true;
    memset(table->decoder.seen, 0, table->decoder.size);
    table->epoch = 0;
    table->closing = table->seen_partly = false;
    return true;
}

static bool complete_baseline(RuntimeTable *table, GError **error)
{
    if (!table->seen_partly)
        return true;
    if (!read_all(table, error))
        return false;
    table->decoder.kind->skip_bank(&table->decoder, table->bytes, next_epoch(table));
    table->seen_partly = false;
    return true;
}

static bool wait_for_writer(RuntimeTable *table, GError **error)
{
    const TableKind *kind = table->decoder.kind;
    Nanoseconds deadline = clock_now() + WRITER_PATIENCE;
    while (kind->is_being_written && table->target->state == TARGET_RUNNING &&
           clock_now() < deadline) {
        if (!read_first(table, kind->header_size, error))
            return false;
        if (!kind->is_being_written(&table->decoder, table->bytes, table->epoch))
            break;
    }
    return true;
}

/* Counts that were cleared meanwhile would pass for counts that have wrapped. */
static bool check_undisturbed(RuntimeTable *table, GError **error)
{
    return read_first(table, TABLE_WORD, error) &&
           (epoch_read(table) == next_epoch(table) ||
            fail(error, ERROR_STATE, "%s was overwritten while it was read, as by a restart",
                 table->decoder.kind->symbol));
}

static bool close_epoch(RuntimeTable *table, Profile *profile, GError **error)
{
    table->closing = true;
    if (!end_epoch(table, error) || !wait_for_writer(table, error) || !read_all(table, error) ||
        !check_undisturbed(table, error) ||
        !table->decoder.kind->decode(&table->decoder, table->bytes, table->epoch, profile,
                                     profile_core_index(profile, table->target->name), error))
        return false;
    table->closing = false;
    table->epoch = next_epoch(table);
    return true;
}

/* The last one needs no baseline for the other bank, and so ends right where the samples do. */
bool runtime_table_harvest(RuntimeTable *table, bool last, Profile *profile, GError **error)
{
    return (last || complete_baseline(table, error)) &&
           (!table->closing || close_epoch(table, profile, error)) &&
           close_epoch(table, profile, error);
}
