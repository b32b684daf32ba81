/* SPDX-License-Identifier: GPL-2.0-or-later */
/* No gmon layout states its address size, and the BSD ones not their byte order: each is tried. */
#include "format/gmon.h"

#include "format/intake.h"

#include <inttypes.h>
#include <math.h>

#define BSD_VERSION 0x00051879
#define BSD_SPARE_SIZE 12
#define OLD_BSD_RATE 100 /* the file has none; gprof on Linux takes this one */

#define UNTIMED_DIMENSION "samples" /* as contrib/runtime writes it */

#define U32 sizeof(uint32_t)

static const unsigned pc_sizes[] = {4, 8};

typedef struct {
    uint64_t low, high; /* `high` is exclusive */
    uint32_t bins, rate;
    const uint8_t *counts;
} Histogram;

/* One way to read a file, and what it has found. */
typedef struct {
    const uint8_t *bytes;
    size_t size, offset;
    bool overrun; /* sticks; what is read from then on is 0 */
    Endian endian;
    unsigned pc_size;
    bool rate_assumed;
    unsigned notes;     /* GmonNote */
    uint64_t samples;   /* if there are notes */
    GArray *histograms; /* Histogram */
    GArray *arcs;       /* ProfileArc */
} Parser;

static void parser_clear(Parser *parser)
{
    g_array_unref(parser->histograms);
    g_array_unref(parser->arcs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_clear)

static Parser parser_for(GBytes *content)
{
    return (Parser){
        .bytes = g_bytes_get_data(content, NULL),
        .size = g_bytes_get_size(content),
        .histograms = g_array_new(false, false, sizeof(Histogram)),
        .arcs = g_array_new(false, false, sizeof(ProfileArc)),
    };
}

static void restart(Parser *parser, unsigned pc_size, Endian endian)
{
    parser->offset = 0;
    parser->overrun = false;
    parser->pc_size = pc_size;
    parser->endian = endian;
    g_array_set_size(parser->histograms, 0);
    g_array_set_size(parser->arcs, 0);
}

/* NULL if the file ends first. */
static const uint8_t *take(Parser *parser, uint64_t size)
{
    parser->overrun |= size > parser->size - parser->offset;
    if (parser->overrun)
        return NULL;
    parser->offset += size;
    return parser->bytes + parser->offset - size;
}

static uint64_t take_uint(Parser *parser, unsigned size)
{
    const uint8_t *bytes = take(parser, size);
    return bytes ? load_uint(bytes, size, parser->endian) : 0;
}

static bool check_whole(const Parser *parser, GError **error)
{
    return !parser->overrun ||
           fail(error, ERROR_INVALID, "truncated gmon file: it ends within a record, at byte %zu",
                parser->size);
}

static void parse_arc(Parser *parser, unsigned count_size)
{
    ProfileArc arc = {0};
    arc.from = take_uint(parser, parser->pc_size);
    arc.to = take_uint(parser, parser->pc_size) & ~UINT64_C(1); /* the Thumb bit */
    arc.count = take_uint(parser, count_size);
    g_array_append_val(parser->arcs, arc);
}

static bool parse_bins(Parser *parser, Histogram *histogram, GError **error)
{
    if (histogram->high < histogram->low ||
        (histogram->high == histogram->low && histogram->bins > 0))
        return fail(error, ERROR_INVALID,
                    "damaged gmon file: a histogram runs from 0x%" PRIx64 " to 0x%" PRIx64,
                    histogram->low, histogram->high);
    histogram->counts = take(parser, (uint64_t)histogram->bins * GMON_BIN_SIZE);
    g_array_append_vals(parser->histograms, histogram, 1);
    return check_whole(parser, error);
}

static bool parse_histogram(Parser *parser, GError **error)
{
    Histogram histogram;
    histogram.low = take_uint(parser, parser->pc_size);
    histogram.high = take_uint(parser, parser->pc_size);
    histogram.bins = take_uint(parser, U32);
    histogram.rate = take_uint(parser, U32);

    size_t start = parser->offset;
    const uint8_t *dimension = take(parser, GMON_DIMENSION_SIZE);
    if (!check_whole(parser, error))
        return false;
    if (memcmp(dimension, GMON_DIMENSION, strlen(GMON_DIMENSION)) != 0) {
        if (memcmp(dimension, UNTIMED_DIMENSION, sizeof UNTIMED_DIMENSION) == 0)
            return fail(error, ERROR_UNSUPPORTED,
                        "it has samples but no seconds: have the firmware call "
                        "ocdprof_describe_timer()");
        parser->offset = start;
        return fail(error, ERROR_INVALID, "a gmon histogram is damaged, or is not of seconds");
    }
    return parse_bins(parser, &histogram, error);
}

static bool parse_records(Parser *parser, GError **error)
{
    take(parser, strlen(GMON_MAGIC) + U32);
    const uint8_t *mark = take(parser, strlen(GMON_NOTE_MARK));
    parser->notes = take_uint(parser, 1);
    parser->samples = take_uint(parser, sizeof parser->samples);
    if (!mark || memcmp(mark, GMON_NOTE_MARK, strlen(GMON_NOTE_MARK)) != 0)
        parser->notes = 0;
    while (!parser->overrun && parser->offset < parser->size) {
        GmonTag tag = take_uint(parser, 1);
        if (tag == GMON_ARC)
            parse_arc(parser, U32);
        else if (tag == GMON_BASIC_BLOCKS)
            take(parser, take_uint(parser, U32) * 2 * parser->pc_size);
        else if (tag != GMON_HISTOGRAM)
            return fail(error, ERROR_INVALID, "damaged gmon file: record type %u at byte %zu", tag,
                        parser->offset - 1);
        else if (!parse_histogram(parser, error))
            return false;
    }
    return check_whole(parser, error);
}

static bool parse_gnu(Parser *parser, GError **error)
{
    take(parser, strlen(GMON_MAGIC));
    const uint8_t *version = take(parser, U32);
    if (!check_whole(parser, error))
        return false;
    Endian endian = version[0] == 0 ? ENDIAN_BIG : ENDIAN_LITTLE;
    if (load_uint(version, U32, endian) != GMON_VERSION)
        return fail(error, ERROR_UNSUPPORTED, "gmon version %" PRIu64 " is unknown",
                    load_uint(version, U32, endian));

    /* If neither size fits, the one that got further knows what is wrong. */
    g_autoptr(GError) best = NULL;
    size_t furthest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(pc_sizes); i++) {
        g_autoptr(GError) attempt = NULL;
        restart(parser, pc_sizes[i], endian);
        if (parse_records(parser, &attempt))
            return true;
        if (!best || parser->offset > furthest) {
            g_clear_error(&best);
            best = g_steal_pointer(&attempt);
            furthest = parser->offset;
        }
    }
    g_propagate_error(error, g_steal_pointer(&best));
    return false;
}

/* False if the file does not look like this layout. The old one has no mark, so must fit whole. */
static bool parse_bsd_header(Parser *parser, bool old, Histogram *histogram)
{
    histogram->low = take_uint(parser, parser->pc_size);
    histogram->high = take_uint(parser, parser->pc_size);
    size_t end_of_bins = take_uint(parser, U32);
    histogram->rate = OLD_BSD_RATE;
    parser->rate_assumed = old;
    if (!old) {
        if (take_uint(parser, U32) != BSD_VERSION)
            return false;
        histogram->rate = take_uint(parser, U32);
        take(parser, BSD_SPARE_SIZE);
    }
    if (end_of_bins < parser->offset)
        return false;

    size_t bins_size = end_of_bins - parser->offset;
    histogram->bins = bins_size / GMON_BIN_SIZE;
    return !old || (bins_size > 0 && bins_size % GMON_BIN_SIZE == 0 &&
                    histogram->low < histogram->high && end_of_bins <= parser->size &&
                    (parser->size - end_of_bins) % (3 * parser->pc_size) == 0);
}

static bool find_bsd_header(Parser *parser, Histogram *histogram)
{
    for (int old = false; old <= true; old++)
        for (size_t i = 0; i < G_N_ELEMENTS(pc_sizes); i++)
            for (Endian endian = ENDIAN_LITTLE; endian <= ENDIAN_BIG; endian++) {
                restart(parser, pc_sizes[i], endian);
                if (parse_bsd_header(parser, old, histogram))
                    return true;
            }
    return false;
}

static bool parse_bsd(Parser *parser, Histogram *histogram, GError **error)
{
    if (!parse_bins(parser, histogram, error))
        return false;
    while (!parser->overrun && parser->offset < parser->size)
        parse_arc(parser, parser->pc_size);
    return check_whole(parser, error);
}

static bool has_magic(const Parser *parser)
{
    size_t length = strlen(GMON_MAGIC);
    return parser->size >= length && memcmp(parser->bytes, GMON_MAGIC, length) == 0;
}

bool gmon_recognise(GBytes *content)
{
    g_auto(Parser) parser = parser_for(content);
    return has_magic(&parser) || find_bsd_header(&parser, &(Histogram){0});
}

static uint64_t bin_count(const Histogram *histogram, uint32_t bin, Endian endian)
{
    return load_uint(histogram->counts + (size_t)bin * GMON_BIN_SIZE, GMON_BIN_SIZE, endian);
}

typedef struct {
    uint64_t total, highest, widest;
} Survey;

static Survey survey_bins(const Parser *parser, Endian endian)
{
    Survey survey = {0};
    for (unsigned i = 0; i < parser->histograms->len; i++) {
        const Histogram *histogram = &g_array_index(parser->histograms, Histogram, i);
        for (uint32_t bin = 0; bin < histogram->bins; bin++) {
            uint64_t count = bin_count(histogram, bin, endian);
            survey.total += count;
            survey.highest = MAX(survey.highest, count);
        }
        if (histogram->bins > 0)
            survey.widest =
                MAX(survey.widest, (histogram->high - histogram->low) / histogram->bins);
    }
    return survey;
}

/*
 * Says what the file's writer may have spoiled, and returns the byte order of the bins. OpenOCD,
 * known by writing no arcs, stores them little-endian for any target; read the wrong way round,
 * small counts come out 256 times larger.
 */
static Endian inspect(const Parser *parser, const char *name)
{
    bool maybe_openocd = has_magic(parser) && parser->arcs->len == 0;
    Endian endian = parser->endian;
    Survey survey = survey_bins(parser, endian);

    if (maybe_openocd && endian == ENDIAN_BIG &&
        survey_bins(parser, ENDIAN_LITTLE).total < survey.total) {
        g_warning("%s: its counts look little-endian, as OpenOCD writes them: reading them so",
                  name);
        endian = ENDIAN_LITTLE;
        survey = survey_bins(parser, endian);
    }
    if (maybe_openocd && survey.highest == UINT16_MAX)
        g_warning("%s: a bin is full, so the busiest code may have lost samples", name);
    if (survey.widest >= U32)
        g_warning("%s: its bins are %" PRIu64 " bytes wide, and each counts for its first address",
                  name, survey.widest);
    if (parser->rate_assumed)
        g_warning("%s: the old BSD layout has no rate: taking %d Hz", name, OLD_BSD_RATE);
    return endian;
}

/*
 * The first even address in a bin. OpenOCD's ranges have an odd length, so its bins are a little
 * over two bytes wide, and their start lies just above the instruction before.
 */
static uint64_t bin_address(const Histogram *histogram, uint32_t bin)
{
    uint64_t span = histogram->high - histogram->low, bins = histogram->bins;
    uint64_t start = histogram->low + span / bins * bin + (span % bins * bin + bins - 1) / bins;
    bool narrow = span / bins < 2;
    return (start + !narrow) & ~UINT64_C(1);
}

static bool add_histogram(Profile *profile, const Histogram *histogram, Endian endian,
                          GError **error)
{
    if (histogram->rate == 0)
        return fail(error, ERROR_INVALID, "its sampling rate is 0, so it holds no times");

    for (uint32_t bin = 0; bin < histogram->bins; bin++) {
        uint64_t count = bin_count(histogram, bin, endian);
        if (count == 0)
            continue;
        uint64_t address = bin_address(histogram, bin);
        SampleKey key = {.exception = EXCEPTION_NOT_MEASURED, .depth = 1, .stack = &address};
        if (!intake_samples(profile, &key, count, llround((double)count * SECOND / histogram->rate),
                            error))
            return false;
    }
    return true;
}

/* Rounding the running total makes the counts add up to `samples`. */
static void restore_sample_counts(Profile *profile, uint64_t samples)
{
    ProfileCore *core = profile_core(profile, 0);
    if (samples == 0 || samples >= core->samples)
        return;
    uint64_t ticks = 0, given = 0;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        ProfileEntry *entry = profile_entry_at(profile, i);
        ticks += entry->samples;
        entry->samples = llround((double)ticks / core->samples * samples) - given;
        given += entry->samples;
    }
    core->samples = given;
}

bool gmon_decode(GBytes *content, const char *name, Profile *profile, GError **error)
{
    g_auto(Parser) parser = parser_for(content);
    Histogram bsd = {0};
    bool is_bsd = !has_magic(&parser) && find_bsd_header(&parser, &bsd);
    if (!(is_bsd ? parse_bsd(&parser, &bsd, error) : parse_gnu(&parser, error)))
        return false;

    ProfileCore *core = profile_core(profile, profile_core_index(profile, UNNAMED_CORE));
    core->address_size = parser.pc_size;
    core->endian = parser.endian;

    Endian bin_endian = inspect(&parser, name);
    for (unsigned i = 0; i < parser.histograms->len; i++)
        if (!add_histogram(profile, &g_array_index(parser.histograms, Histogram, i), bin_endian,
                           error))
            return false;
    profile->elapsed = core->time;
    if (parser.notes & GMON_BINS_MULTIPLIED)
        restore_sample_counts(profile, parser.samples);
    if (parser.notes & GMON_ARCS_SAMPLED)
        return true;

    for (unsigned i = 0; i < parser.arcs->len; i++)
        if (g_array_index(parser.arcs, ProfileArc, i).count > 0)
            g_array_append_val(profile->arcs, g_array_index(parser.arcs, ProfileArc, i));
    return true;
}
