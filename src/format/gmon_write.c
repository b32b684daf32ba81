/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/gmon.h"

#include "report/match.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_BUCKET_SIZE 2
#define DEFAULT_PC_SIZE 4

/* Records cover aligned pages: gprof adds up equal ranges, and refuses ones that overlap. */
#define BINS_PER_PAGE 256

/* The rate is an integer. From here up, rounding it costs at most 0.1 %. */
#define MIN_RATE 500

typedef struct {
    GByteArray *bytes;
    Endian endian;
    unsigned pc_size;
    unsigned bucket_size;
    uint64_t bucket_limit; /* the first bucket whose end no address can express */
    double ticks_per_second;
    bool thumb_bit; /* a gprof that does not know Arm leaves it in the address of each symbol */
} Writer;

typedef struct {
    uint64_t bucket;
    Nanoseconds time;
    uint64_t samples;
} Hit;

static void put(Writer *writer, unsigned size, uint64_t value)
{
    append_uint(writer->bytes, size, writer->endian, value);
}

static uint64_t highest_address(unsigned pc_size)
{
    return pc_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
}

/*
 * A tick is a sample. A slow run counts each several times, to keep the rate precise; a very long
 * one counts a fraction, as gprof's bins wrap at 2^32.
 */
static double choose_ticks_per_second(const ProfileCore *core)
{
    double seconds = to_seconds(core->time);
    double rate = MAX(core->samples, 1) / seconds;
    double precise = rate * ceil(MIN_RATE / rate);
    return MIN(precise, floor((UINT32_MAX - 1) / MAX(seconds, 1)));
}

static void put_header(Writer *writer, const Profile *profile, const GArray *hits)
{
    static const uint8_t spare[GMON_SPARE_SIZE];
    g_byte_array_append(writer->bytes, (const uint8_t *)GMON_MAGIC, strlen(GMON_MAGIC));
    put(writer, sizeof(uint32_t), GMON_VERSION);

    bool multiplied = writer->ticks_per_second * profile_period(profile) > 1.5 * SECOND;
    bool arcs_sampled = profile->arcs->len == 0 && profile_has_stacks(profile);
    if (!multiplied && !arcs_sampled) {
        g_byte_array_append(writer->bytes, spare, sizeof spare);
        return;
    }
    uint64_t samples = 0;
    for (unsigned i = 0; i < hits->len; i++)
        samples += g_array_index(hits, Hit, i).samples;
    g_byte_array_append(writer->bytes, (const uint8_t *)GMON_NOTE_MARK, strlen(GMON_NOTE_MARK));
    put(writer, 1,
        (multiplied ? GMON_BINS_MULTIPLIED : 0) | (arcs_sampled ? GMON_ARCS_SAMPLED : 0));
    put(writer, sizeof samples, samples);
}

/* Repeats the record until every bin is paid out, so that none saturates. */
static void put_page(Writer *writer, uint64_t page, uint64_t ticks[BINS_PER_PAGE])
{
    static const uint8_t dimension[GMON_DIMENSION_SIZE] = GMON_DIMENSION "\0\0\0\0\0\0\0\0s";
    uint64_t first = page * BINS_PER_PAGE;
    unsigned bins = MIN(BINS_PER_PAGE, writer->bucket_limit - first);

    for (bool owing = true; owing;) {
        put(writer, 1, GMON_HISTOGRAM);
        put(writer, writer->pc_size, first * writer->bucket_size);
        put(writer, writer->pc_size, (first + bins) * writer->bucket_size);
        put(writer, sizeof(uint32_t), bins);
        put(writer, sizeof(uint32_t), llround(writer->ticks_per_second));
        g_byte_array_append(writer->bytes, dimension, sizeof dimension);

        owing = false;
        for (unsigned i = 0; i < bins; i++) {
            uint64_t part = MIN(ticks[i], UINT16_MAX);
            put(writer, GMON_BIN_SIZE, part);
            ticks[i] -= part;
            owing |= ticks[i] > 0;
        }
    }
}

/*
 * Bins follow time rather than counts, which is the same within one run and right across runs of
 * different rates. Rounding the running total keeps any stretch of code within one tick.
 */
static void put_histogram(Writer *writer, const Hit *hits, unsigned count)
{
    Nanoseconds time = 0;
    uint64_t paid = 0;

    for (unsigned i = 0; i < count;) {
        uint64_t page = hits[i].bucket / BINS_PER_PAGE;
        uint64_t ticks[BINS_PER_PAGE] = {0};
        for (; i < count && hits[i].bucket / BINS_PER_PAGE == page; i++) {
            time += hits[i].time;
            uint64_t due = llround(to_seconds(time) * writer->ticks_per_second);
            ticks[hits[i].bucket % BINS_PER_PAGE] += due - paid;
            paid = due;
        }
        put_page(writer, page, ticks);
    }
}

static int compare_hits(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    return (a->bucket > b->bucket) - (a->bucket < b->bucket);
}

/* Sorted by address. */
static GArray *collect_hits(const Writer *writer, const Profile *profile, uint64_t *too_high)
{
    GArray *hits = g_array_new(false, false, sizeof(Hit));
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        if (entry->key.depth == 0)
            continue;
        Hit hit = {entry->key.stack[0] / writer->bucket_size, entry->time, entry->samples};
        if (hit.bucket < writer->bucket_limit)
            g_array_append_val(hits, hit);
        else
            *too_high += entry->samples;
    }
    g_array_sort(hits, compare_hits);
    return hits;
}

static void put_arc(Writer *writer, const ProfileArc *arc)
{
    uint64_t owed = arc->count;
    do {
        uint64_t part = MIN(owed, UINT32_MAX);
        put(writer, 1, GMON_ARC);
        put(writer, writer->pc_size, arc->from);
        put(writer, writer->pc_size, arc->to);
        put(writer, sizeof(uint32_t), part);
        owed -= part;
    } while (owed > 0);
}

/* Arcs that count mean sampling periods, not calls: gprof shares a callee's time by them. */
static GArray *arcs_from_stacks(const Profile *profile)
{
    GArray *arcs = g_array_new(false, false, sizeof(ProfileArc));
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        const uint64_t *stack = entry->key.stack;
        for (unsigned level = 1; level < entry->key.depth; level++) {
            ProfileArc arc = {.from = stack[level], .to = stack[level - 1], .count = entry->time};
            g_array_append_val(arcs, arc);
        }
    }
    arcs_coalesce(arcs);
    double period = profile_period(profile);
    for (unsigned i = 0; i < arcs->len; i++) {
        uint64_t *count = &g_array_index(arcs, ProfileArc, i).count;
        *count = MAX(llround(*count / period), 1);
    }
    return arcs;
}

static void put_arcs(Writer *writer, const Profile *profile)
{
    g_autoptr(GArray) arcs =
        profile->arcs->len > 0 ? g_array_ref(profile->arcs) : arcs_from_stacks(profile);

    double coverage = profile_call_coverage(profile);
    unsigned length_before = writer->bytes->len;

    for (unsigned i = 0; i < arcs->len; i++) {
        ProfileArc arc = g_array_index(arcs, ProfileArc, i);
        arc.to |= writer->thumb_bit;
        if (arcs == profile->arcs)
            arc.count = scale_calls(arc.count, coverage);
        if (MAX(arc.from, arc.to) <= highest_address(writer->pc_size))
            put_arc(writer, &arc);
    }

    /* Without any arc, gprof -q and the tools that read its call graph fail. */
    if (writer->bytes->len == length_before)
        put_arc(writer, &(ProfileArc){0});
}

/* gprof goes by the ELF, which may differ from the core: AArch64 also runs 32-bit programs. */
static ProfileCore as_gprof_sees(const Profile *profile, const Symbols *symbols)
{
    ProfileCore seen = *profile_core(profile, 0);
    const Image *image = main_program(profile, symbols);
    if (image) {
        seen.architecture = (char *)image->arch->name;
        seen.address_size = image->address_size;
        seen.endian = image->endian;
    }
    return seen;
}

static Writer lay_out(const ProfileCore *core, const SaveOptions *options)
{
    unsigned native_size = core->address_size ? core->address_size : DEFAULT_PC_SIZE;
    Writer writer = {
        .endian = options->endian_given ? options->endian : core->endian,
        .pc_size = options->pc_size ? options->pc_size : native_size,
        .bucket_size = options->bucket_size ? options->bucket_size : DEFAULT_BUCKET_SIZE,
        .ticks_per_second = choose_ticks_per_second(core),
        .thumb_bit = arch_by_name(core->architecture) == &arch_arm,
    };
    writer.bucket_limit = highest_address(writer.pc_size) / writer.bucket_size;
    return writer;
}

GBytes *gmon_encode(const Profile *profile, const SaveOptions *options, GError **error)
{
    ProfileCore core = as_gprof_sees(profile, options->symbols);
    if (core.time <= 0) {
        error_set(error, ERROR_INVALID, "the profile has no duration, so no sampling rate");
        return NULL;
    }

    Writer writer = lay_out(&core, options);
    uint64_t limit = writer.bucket_limit * writer.bucket_size, too_high = 0;
    g_autoptr(GArray) hits = collect_hits(&writer, profile, &too_high);
    if (hits->len == 0) {
        error_set(error, ERROR_INVALID,
                  "every sample lies at or above 0x%" PRIx64 ", beyond %u-byte addresses", limit,
                  writer.pc_size);
        return NULL;
    }
    if (too_high > 0)
        g_warning("%" PRIu64 " samples at or above 0x%" PRIx64
                  " are left out: gmon with %u-byte addresses cannot hold them",
                  too_high, limit, writer.pc_size);

    writer.bytes = g_byte_array_new();
    put_header(&writer, profile, hits);
    put_histogram(&writer, (const Hit *)hits->data, hits->len);
    put_arcs(&writer, profile);
    return g_byte_array_free_to_bytes(writer.bytes);
}
