/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Protocol buffers that follow each other merge into one, so each string, function, location and
 * sample goes out as a profile of its own as soon as it is known, and no tree is ever built.
 */
#include "format/pprof.h"

#include "format/frames.h"
#include "format/pprof.pb-c.h"
#include "report/exception_name.h"
#include "report/match.h"
#include "report/printable.h"
#include "report/report.h"

#include <gio/gio.h>
#include <math.h>

#define MAPPING_ID 1
#define MAX_LABELS 9

typedef struct {
    GByteArray *bytes;
    Symbols *symbols;
    GHashTable *strings;      /* text to index */
    GHashTable *functions;    /* GBytes of three string indexes to id */
    GHashTable *locations;    /* address to id */
    GHashTable *placeholders; /* name to location id */
    uint64_t last_location_id;
} Writer;

typedef struct {
    Pprof__Label label[MAX_LABELS];
    Pprof__Label *pointers[MAX_LABELS];
    size_t count;
} Labels;

static void put_part(Writer *writer, const Pprof__Profile *part)
{
    unsigned start = writer->bytes->len;
    g_byte_array_set_size(writer->bytes, start + pprof__profile__get_packed_size(part));
    pprof__profile__pack(part, writer->bytes->data + start);
}

static int64_t string_index(Writer *writer, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(writer->strings, text, NULL, &known))
        return GPOINTER_TO_UINT(known);

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.strings = &(ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    part.n_strings = 1;
    put_part(writer, &part);

    unsigned index = g_hash_table_size(writer->strings);
    g_hash_table_insert(writer->strings, g_strdup(text), GUINT_TO_POINTER(index));
    return index;
}

static uint64_t function_id(Writer *writer, const Frame *frame)
{
    g_autofree char *unique_name =
        frame->home ? g_strconcat(frame->home, ":", frame->function, NULL) : NULL;
    Pprof__Function function = PPROF__FUNCTION__INIT, *functions = &function;
    function.name = string_index(writer, frame->function);
    function.unique_name = string_index(writer, unique_name ? unique_name : "");
    function.file = string_index(writer, frame->file ? frame->file : "");

    int64_t identity[] = {function.name, function.unique_name, function.file};
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    function.id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->functions, key));
    if (function.id != 0)
        return function.id;

    function.id = g_hash_table_size(writer->functions) + 1;
    g_hash_table_insert(writer->functions, g_steal_pointer(&key), GUINT_TO_POINTER(function.id));

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.functions = &functions;
    part.n_functions = 1;
    put_part(writer, &part);
    return function.id;
}

static uint64_t put_location(Writer *writer, uint64_t mapping_id, uint64_t address, Frames frames)
{
    g_autofree Pprof__Line *lines = g_new(Pprof__Line, frames.count);
    g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, frames.count);
    for (unsigned i = 0; i < frames.count; i++) {
        pprof__line__init(&lines[i]);
        lines[i].function_id = function_id(writer, &frames.frame[i]);
        lines[i].number = frames.frame[i].line;
        pointers[i] = &lines[i];
    }

    Pprof__Location location = PPROF__LOCATION__INIT, *locations = &location;
    location.id = ++writer->last_location_id;
    location.mapping_id = mapping_id;
    location.address = address;
    location.lines = pointers;
    location.n_lines = frames.count;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.locations = &locations;
    part.n_locations = 1;
    put_part(writer, &part);
    return location.id;
}

static uint64_t location_id(Writer *writer, uint64_t address)
{
    uint64_t id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->locations, &address));
    if (id != 0)
        return id;

    /* Without any names the location stays bare, so that pprof can be given the ELF later. */
    Frame region = {0};
    Frames frames = symbols_frames(writer->symbols, address);
    if (frames.count == 0 && !symbols_empty(writer->symbols)) {
        region.function = symbols_region(writer->symbols, address);
        frames = (Frames){&region, 1};
    }
    id = put_location(writer, MAPPING_ID, address, frames);
    g_hash_table_insert(writer->locations, g_memdup2(&address, sizeof address),
                        GUINT_TO_POINTER(id));
    return id;
}

/* pprof shows no sample that has no location. */
static uint64_t placeholder_id(Writer *writer, const char *name)
{
    uint64_t id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->placeholders, name));
    if (id == 0) {
        id = put_location(writer, 0, 0, (Frames){&(Frame){.function = name}, 1});
        g_hash_table_insert(writer->placeholders, (char *)name, GUINT_TO_POINTER(id));
    }
    return id;
}

static Pprof__Label *add_label(Writer *writer, Labels *labels, const char *key, const char *text)
{
    Pprof__Label *label = &labels->label[labels->count];
    labels->pointers[labels->count++] = label;
    pprof__label__init(label);
    label->key = string_index(writer, key);
    label->text = string_index(writer, text);
    return label;
}

static void add_labels(Writer *writer, Labels *labels, const ProfileCore *core,
                       const SampleKey *key)
{
    static const char *const states[] = {
        [SAMPLE_BUSY] = STATE_BUSY,
        [SAMPLE_ASLEEP] = STATE_ASLEEP,
        [SAMPLE_INVALID] = STATE_INVALID,
        [SAMPLE_UNSAMPLED] = STATE_UNSAMPLED,
    };

    g_autofree char *core_name = g_utf8_make_valid(core->name, -1); /* as in the comment */
    add_label(writer, labels, LABEL_CORE, core_name);
    if (key->kind != SAMPLE_BUSY || core->sleep_measured)
        add_label(writer, labels, LABEL_STATE, states[key->kind]);
    if (key->task)
        add_label(writer, labels, LABEL_TASK, key->task);
    if (key->idle_task)
        add_label(writer, labels, LABEL_IDLE_TASK, "")->number = 1;
    if (key->exception != EXCEPTION_NOT_MEASURED) {
        g_autofree char *name = exception_name(key, writer->symbols);
        add_label(writer, labels, LABEL_EXCEPTION, name);
    }
    if (key->exception > 0)
        add_label(writer, labels, LABEL_EXCEPTION_NUMBER, "")->number = key->exception;
    if (key->handler) {
        add_label(writer, labels, LABEL_HANDLER, "")->number = (int64_t)key->handler;
        location_id(writer, key->handler); /* for its name */
    }
    if (key->cut || key->stackless)
        add_label(writer, labels, LABEL_STACK, key->cut ? STACK_CUT : STACK_ABSENT);
    if (key->depth == 0)
        add_label(writer, labels, LABEL_STACK, STACK_NONE);
}

static void put_sample(Writer *writer, const Profile *profile, const ProfileEntry *entry)
{
    const SampleKey *key = &entry->key;
    size_t depth = MAX(key->depth, 1);
    g_autofree uint64_t *ids = g_new(uint64_t, depth);
    if (key->depth == 0)
        ids[0] = placeholder_id(writer, name_without_address(key->kind));
    for (unsigned level = 0; level < key->depth; level++)
        ids[level] = location_id(writer, key->stack[level]);

    Labels labels = {.count = 0};
    add_labels(writer, &labels, profile_core(profile, key->core), key);

    int64_t values[] = {entry->samples, entry->time};
    Pprof__Sample sample = PPROF__SAMPLE__INIT, *samples = &sample;
    sample.location_ids = ids;
    sample.n_location_ids = depth;
    sample.values = values;
    sample.n_values = G_N_ELEMENTS(values);
    sample.labels = labels.pointers;
    sample.n_labels = labels.count;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.samples = &samples;
    part.n_samples = 1;
    put_part(writer, &part);
}

static Pprof__Quantity quantity(Writer *writer, const char *name, const char *unit)
{
    Pprof__Quantity result = PPROF__QUANTITY__INIT;
    result.name = string_index(writer, name);
    result.unit = string_index(writer, unit);
    return result;
}

/* One mapping of all memory tells pprof that addresses need no relocation. */
static Pprof__Mapping whole_memory(Writer *writer)
{
    const char *elf = first_elf(writer->symbols);
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.end = UINT64_MAX;
    mapping.path = string_index(writer, elf ? elf : "");
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlines =
        !symbols_empty(writer->symbols);
    return mapping;
}

static void put_head(Writer *writer, const Profile *profile)
{
    string_index(writer, "");
    Pprof__Quantity count = quantity(writer, "samples", UNIT_COUNT);
    Pprof__Quantity time = quantity(writer, "time", UNIT_NANOSECONDS);
    Pprof__Quantity *columns[] = {&count, &time};
    Pprof__Mapping mapping = whole_memory(writer), *mappings = &mapping;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.columns = columns;
    part.n_columns = G_N_ELEMENTS(columns);
    part.mappings = &mappings;
    part.n_mappings = 1;
    part.nanoseconds = profile->elapsed;
    part.period_quantity = &time;
    part.period = llround(profile_period(profile));
    put_part(writer, &part);
}

static void put_comment(Writer *writer, const char *text)
{
    int64_t comment = string_index(writer, text);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.comments = &comment;
    part.n_comments = 1;
    put_part(writer, &part);
}

static void put_comments(Writer *writer, const Profile *profile)
{
    g_autofree char *extras = extras_encode(profile);
    put_comment(writer, extras);
    g_auto(GStrv) warnings = symbol_warnings(profile, writer->symbols);
    for (char **warning = warnings; *warning; warning++) {
        g_autofree char *safe = printable(*warning); /* pprof prints it as it stands */
        g_autofree char *comment = g_strconcat(WARNING_PREFIX, safe, NULL);
        put_comment(writer, comment);
    }
}

static GBytes *gzip(const GByteArray *bytes, GError **error)
{
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GZlibCompressor) zlib = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, G_CONVERTER(zlib));
    if (!g_output_stream_write_all(stream, bytes->data, bytes->len, NULL, NULL, error) ||
        !g_output_stream_close(stream, NULL, error))
        return NULL;
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
}

GBytes *pprof_encode(const Profile *profile, const SaveOptions *options, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) functions =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GHashTable) locations =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) placeholders = g_hash_table_new(g_str_hash, g_str_equal);
    Writer writer = {bytes, options->symbols, strings, functions, locations, placeholders, 0};

    put_head(&writer, profile);
    put_comments(&writer, profile);
    for (unsigned i = 0; i < profile->entries->len; i++)
        put_sample(&writer, profile, profile_entry_at(profile, i));

    /* The ends of arcs and the timed functions need their names too. */
    for (unsigned i = 0; i < profile->arcs->len; i++) {
        location_id(&writer, g_array_index(profile->arcs, ProfileArc, i).from);
        location_id(&writer, g_array_index(profile->arcs, ProfileArc, i).to);
    }
    for (unsigned i = 0; i < profile->timings->len; i++)
        location_id(&writer, g_array_index(profile->timings, ProfileTiming, i).function);
    return gzip(bytes, error);
}
