/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/pprof.h"

#include "format/intake.h"
#include "format/pprof.pb-c.h"

#include <jansson.h>

/* Unpacked, two bytes of a file can take a hundred. */
#define MAX_UNPACKED_GIB 2

#define NO_COLUMN SIZE_MAX

typedef struct {
    const Pprof__Profile *file;
    GPtrArray *strings;    /* with terminators */
    GHashTable *locations; /* by id */
    GHashTable *functions; /* by id */
    size_t count_column, time_column;
    const Pprof__Location *at_zero; /* the one location seen so far with address 0 */
} Reader;

static void reader_clear(Reader *reader)
{
    g_ptr_array_unref(reader->strings);
    g_hash_table_unref(reader->locations);
    g_hash_table_unref(reader->functions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static Reader index_file(const Pprof__Profile *file)
{
    Reader reader = {
        .file = file,
        .strings = g_ptr_array_new_full(file->n_strings, g_free),
        .locations = g_hash_table_new(g_int64_hash, g_int64_equal),
        .functions = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    for (size_t i = 0; i < file->n_strings; i++) {
        const ProtobufCBinaryData *text = &file->strings[i];
        g_ptr_array_add(reader.strings, g_strndup(text->len ? (char *)text->data : "", text->len));
    }
    for (size_t i = 0; i < file->n_locations; i++)
        g_hash_table_insert(reader.locations, &file->locations[i]->id, file->locations[i]);
    for (size_t i = 0; i < file->n_functions; i++)
        g_hash_table_insert(reader.functions, &file->functions[i]->id, file->functions[i]);
    return reader;
}

/* NULL if the file has no such string. */
static const char *string_at(const Reader *reader, uint64_t index)
{
    return index < reader->strings->len ? g_ptr_array_index(reader->strings, index) : NULL;
}

static bool fail_missing(GError **error, const char *what)
{
    return fail(error, ERROR_INVALID, "damaged pprof file: it refers to a %s that it lacks", what);
}

static bool has_unit(const Reader *reader, const Pprof__Quantity *quantity, const char *unit)
{
    return quantity && g_strcmp0(string_at(reader, quantity->unit), unit) == 0;
}

static size_t find_column(const Reader *reader, const char *unit)
{
    for (size_t i = 0; i < reader->file->n_columns; i++)
        if (has_unit(reader, reader->file->columns[i], unit))
            return i;
    return NO_COLUMN;
}

static bool find_columns(Reader *reader, GError **error)
{
    reader->count_column = find_column(reader, UNIT_COUNT);
    reader->time_column = find_column(reader, UNIT_NANOSECONDS);
    bool timed = reader->time_column != NO_COLUMN ||
                 has_unit(reader, reader->file->period_quantity, UNIT_NANOSECONDS);
    if (reader->count_column == NO_COLUMN || !timed)
        return fail(error, ERROR_UNSUPPORTED,
                    "not a profile of time: it needs a sample count, and nanoseconds");
    return true;
}

/* Sets what the labels say. The others are none of ours. */
static bool read_labels(const Reader *reader, const Pprof__Sample *sample, Profile *profile,
                        SampleKey *key, GError **error)
{
    const char *core = UNNAMED_CORE;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const Pprof__Label *label = sample->labels[i];
        const char *name = string_at(reader, label->key), *text = string_at(reader, label->text);
        if (!name || !text)
            return fail_missing(error, "string");

        if (g_str_equal(name, LABEL_CORE))
            core = text;
        else if (g_str_equal(name, LABEL_TASK))
            key->task = text;
        else if (g_str_equal(name, LABEL_IDLE_TASK))
            key->idle_task = label->number != 0;
        else if (g_str_equal(name, LABEL_HANDLER))
            key->handler = (uint64_t)label->number;
        else if (g_str_equal(name, LABEL_EXCEPTION))
            key->exception = MAX(key->exception, 0);
        else if (g_str_equal(name, LABEL_EXCEPTION_NUMBER))
            key->exception = CLAMP(label->number, 0, MAX_EXCEPTION);
        else if (g_str_equal(name, LABEL_STATE) && g_str_equal(text, STATE_ASLEEP))
            key->kind = SAMPLE_ASLEEP;
        else if (g_str_equal(name, LABEL_STATE) && g_str_equal(text, STATE_INVALID))
            key->kind = SAMPLE_INVALID;
        else if (g_str_equal(name, LABEL_STATE) && g_str_equal(text, STATE_UNSAMPLED))
            key->kind = SAMPLE_UNSAMPLED;
        else if (g_str_equal(name, LABEL_STACK) && g_str_equal(text, STACK_CUT))
            key->cut = true;
        else if (g_str_equal(name, LABEL_STACK) && g_str_equal(text, STACK_ABSENT))
            key->stackless = true;
        else if (g_str_equal(name, LABEL_STACK) && g_str_equal(text, STACK_NONE))
            key->depth = 0;
    }
    return intake_core(profile, core, &key->core, error);
}

static bool read_stack(Reader *reader, const uint64_t *ids, unsigned depth, uint64_t *stack,
                       GError **error)
{
    for (unsigned level = 0; level < depth; level++) {
        const Pprof__Location *location = g_hash_table_lookup(reader->locations, &ids[level]);
        if (!location)
            return fail_missing(error, "location");
        if (location->address == 0 && reader->at_zero && reader->at_zero != location)
            return fail(error, ERROR_UNSUPPORTED, "its locations have names but no addresses");
        if (location->address == 0)
            reader->at_zero = location;
        stack[level] = location->address;
    }
    return true;
}

static bool read_sample(Reader *reader, const Pprof__Sample *sample, Profile *profile,
                        GError **error)
{
    if (sample->n_values != reader->file->n_columns)
        return fail(error, ERROR_INVALID, "damaged pprof file: a sample has %zu values, not %zu",
                    sample->n_values, reader->file->n_columns);
    if (sample->n_location_ids > MAX_STACK_DEPTH)
        return fail(error, ERROR_UNSUPPORTED, "a stack is deeper than %d frames", MAX_STACK_DEPTH);

    uint64_t stack[MAX_STACK_DEPTH];
    SampleKey key = {
        .exception = EXCEPTION_NOT_MEASURED,
        .depth = sample->n_location_ids,
        .stack = stack,
    };
    if (!read_labels(reader, sample, profile, &key, error) ||
        !read_stack(reader, sample->location_ids, key.depth, stack, error))
        return false;
    profile_core(profile, key.core)->sleep_measured |= key.kind == SAMPLE_ASLEEP;

    uint64_t count = sample->values[reader->count_column], time;
    if (reader->time_column != NO_COLUMN)
        time = sample->values[reader->time_column];
    else if (!g_uint64_checked_mul(&time, count, reader->file->period))
        time = UINT64_MAX;
    return intake_samples(profile, &key, count, time, error);
}

/* A function's unique name is "HOME:NAME", the way GDB tells namesakes apart. */
static const char *home_of(const char *name, const char *unique_name, GStringChunk *homes)
{
    size_t length = strlen(unique_name), suffix = strlen(name) + 1;
    if (length <= suffix || unique_name[length - suffix] != ':' ||
        !g_str_has_suffix(unique_name, name))
        return NULL;
    return g_string_chunk_insert_len(homes, unique_name, length - suffix);
}

static bool read_frame(const Reader *reader, const Pprof__Line *line, GStringChunk *homes,
                       Frame *frame, GError **error)
{
    const Pprof__Function *function = g_hash_table_lookup(reader->functions, &line->function_id);
    if (!function)
        return fail_missing(error, "function");

    const char *name = string_at(reader, function->name);
    const char *unique_name = string_at(reader, function->unique_name);
    const char *file = string_at(reader, function->file);
    if (!name || !unique_name || !file)
        return fail_missing(error, "string");

    *frame = (Frame){
        .function = *name ? name : unique_name,
        .home = home_of(name, unique_name, homes),
        .file = *file ? file : NULL,
        .line = line->number > 0 && line->number <= G_MAXINT ? line->number : 0,
    };
    return true;
}

static bool read_names(const Reader *reader, Symbols *symbols, GError **error)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(Frame));
    g_autoptr(GStringChunk) homes = g_string_chunk_new(PATH_MAX);

    for (size_t i = 0; i < reader->file->n_locations; i++) {
        const Pprof__Location *location = reader->file->locations[i];
        bool placeholder = location->address == 0 && location->mapping_id == 0;
        if (location->n_lines == 0 || (placeholder && location != reader->at_zero))
            continue;

        g_array_set_size(frames, location->n_lines);
        Frame *frame = (Frame *)frames->data;
        for (size_t level = 0; level < location->n_lines; level++)
            if (!read_frame(reader, location->lines[level], homes, &frame[level], error))
                return false;
        symbols_embed(symbols, location->address, (Frames){frame, frames->len});
        g_string_chunk_clear(homes);
    }
    return true;
}

/* The text after the prefix, or NULL. */
static const char *find_extras(const Reader *reader)
{
    for (size_t i = 0; i < reader->file->n_comments; i++) {
        const char *comment = string_at(reader, reader->file->comments[i]);
        if (comment && g_str_has_prefix(comment, EXTRAS_PREFIX))
            return comment + strlen(EXTRAS_PREFIX);
    }
    return NULL;
}

static void read_warnings(const Reader *reader, Symbols *symbols)
{
    for (size_t i = 0; i < reader->file->n_comments; i++) {
        const char *comment = string_at(reader, reader->file->comments[i]);
        if (comment && g_str_has_prefix(comment, WARNING_PREFIX))
            symbols_embed_warning(symbols, comment + strlen(WARNING_PREFIX));
    }
}

static bool read_profile(const Pprof__Profile *file, Profile *profile, Symbols *symbols,
                         GError **error)
{
    g_auto(Reader) reader = index_file(file);
    if (!find_columns(&reader, error))
        return false;

    const char *comment = find_extras(&reader);
    json_auto_t *extras = comment ? extras_open(comment, profile, error) : NULL;
    if (comment && !extras)
        return false;

    for (size_t i = 0; i < file->n_samples; i++)
        if (!read_sample(&reader, file->samples[i], profile, error))
            return false;
    profile->elapsed = file->nanoseconds;
    read_warnings(&reader, symbols);
    return (!extras || extras_apply(extras, profile, error)) && read_names(&reader, symbols, error);
}

static void *allocate_from_budget(void *data, size_t size)
{
    int64_t *budget = data;
    *budget -= MIN(size, (uint64_t)INT64_MAX / 2);
    return *budget >= 0 ? g_malloc(MAX(size, 1)) : NULL;
}

static void release(G_GNUC_UNUSED void *data, void *block)
{
    g_free(block);
}

bool pprof_decode(GBytes *content, Profile *profile, Symbols *symbols, GError **error)
{
    int64_t budget = (int64_t)MAX_UNPACKED_GIB << 30;
    ProtobufCAllocator allocator = {allocate_from_budget, release, &budget};
    Pprof__Profile *file = pprof__profile__unpack(&allocator, g_bytes_get_size(content),
                                                  g_bytes_get_data(content, NULL));
    if (budget < 0)
        return fail(error, ERROR_UNSUPPORTED, "it needs more than %d GiB of memory",
                    MAX_UNPACKED_GIB);

    bool ok = file && file->n_columns > 0 && file->n_strings > 0
                  ? read_profile(file, profile, symbols, error)
                  : fail(error, ERROR_INVALID, "neither a gmon nor a pprof file, or a damaged one");
    if (file)
        pprof__profile__free_unpacked(file, &allocator);
    return ok;
}
