/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/format.h"

#include "format/encoders.h"
#include "format/file.h"
#include "format/gmon.h"
#include "format/gprof_advice.h"
#include "format/pprof.h"
#include "report/summary.h"

#include <inttypes.h>

#define ALL_CORES G_MAXUINT

typedef struct {
    const char *name;
    const char *pattern; /* of the file names that choose it */
    GBytes *(*encode)(const Profile *profile, const SaveOptions *options, GError **error);
    bool for_gprof; /* holds one core, and only samples that have an address */
} Format;

/* The first pattern that matches wins. */
static const Format formats[] = {
    {.name = "pprof", .pattern = "*.pb.gz", .encode = pprof_encode},
    {.name = "html", .pattern = "*.html", .encode = html_encode},
    {.name = "folded", .pattern = "*.folded", .encode = folded_encode},
    {.name = "json", .pattern = "*.json", .encode = json_encode},
    {.name = "text", .pattern = "*.txt", .encode = text_encode},
    {.name = "callgrind", .pattern = "callgrind.out*", .encode = callgrind_encode},
    {.name = "gmon", .pattern = "*", .encode = gmon_encode, .for_gprof = true},
};

static GStrv format_names(void)
{
    GStrv names = g_new0(char *, G_N_ELEMENTS(formats) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        names[i] = g_strdup(formats[i].name);
    return names;
}

static const Format *format_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

static const Format *choose_format(const char *path, const SaveOptions *options)
{
    if (options->format)
        return format_named(options->format);

    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const Format *format = formats;
    while (!g_pattern_match_simple(format->pattern, lower))
        format++;
    return format;
}

bool format_check_options(const SaveOptions *options, GError **error)
{
    if (options->format && !format_named(options->format)) {
        g_auto(GStrv) names = format_names();
        g_autofree char *list = g_strjoinv(", ", names);
        return fail(error, ERROR_INVALID, "unknown format \"%s\": must be one of %s",
                    options->format, list);
    }
    if (options->ranged && options->start >= options->end)
        return fail(error, ERROR_INVALID,
                    "the range is empty: its end, 0x%" PRIx64
                    ", must be above its start, 0x%" PRIx64,
                    options->end, options->start);
    if (options->bucket_size % 2 != 0 || options->bucket_size > GMON_MAX_BUCKET_SIZE)
        return fail(error, ERROR_INVALID, "the bucket size must be even and from 2 to %u, not %u",
                    GMON_MAX_BUCKET_SIZE, options->bucket_size);
    if (options->pc_size != 0 && options->pc_size != 4 && options->pc_size != 8)
        return fail(error, ERROR_INVALID, "the PC size must be 4 or 8, not %u", options->pc_size);
    return true;
}

bool format_check(const char *path, const SaveOptions *options, GError **error)
{
    if (!format_check_options(options, error))
        return false;
    return file_check_writable(path, error) || fail_within(error, "cannot write %s: ", path);
}

static bool in_range(const SaveOptions *options, uint64_t address)
{
    return !options->ranged || (address >= options->start && address < options->end);
}

/* Samples outside the range only lose their addresses, so totals, rate and shares stay true. */
static void select_entries(Profile *part, const Profile *profile, unsigned core,
                           const SaveOptions *options)
{
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        SampleKey key = entry->key;
        if (core != ALL_CORES && key.core != core)
            continue;
        if (core != ALL_CORES)
            key.core = 0;
        /* Like the names, what the ELF tells of sleep goes into the file. */
        if (entry_asleep(profile, options->symbols, entry))
            key.kind = SAMPLE_ASLEEP;
        bool *inferred = &profile_core(part, key.core)->sleep_inferred;
        *inferred = *inferred || can_infer_sleep(profile, options->symbols, entry);
        if (key.depth > 0 && !in_range(options, key.stack[0])) {
            key.depth = 0;
            key.cut = false;
        }
        profile_add_entry(part, &key, entry);
    }
}

static void select_timings(Profile *part, const Profile *profile, unsigned core,
                           const SaveOptions *options)
{
    part->call_gaps = profile->call_gaps;
    part->time_without_calls = profile->time_without_calls;
    for (unsigned i = 0; i < profile->timings->len; i++) {
        ProfileTiming timing = g_array_index(profile->timings, ProfileTiming, i);
        if ((core != ALL_CORES && timing.core != core) || !in_range(options, timing.function))
            continue;
        if (core != ALL_CORES)
            timing.core = 0;
        g_array_append_val(part->timings, timing);
    }
}

/* What goes into one file. */
static Profile *select_part(const Profile *profile, unsigned core, const SaveOptions *options)
{
    Profile *part = profile_new();
    part->method = g_strdup(profile->method);
    part->elapsed = profile->elapsed;
    part->selection = g_strdup(profile->selection);
    profile_merge_work(part, profile);
    g_array_append_vals(part->witnesses, profile->witnesses->data, profile->witnesses->len);

    for (unsigned i = 0; i < profile->cores->len; i++)
        if (core == ALL_CORES || i == core)
            profile_add_core(part, profile_core(profile, i));
    select_entries(part, profile, core, options);
    select_timings(part, profile, core, options);

    for (unsigned i = 0; i < profile->arcs->len; i++) {
        ProfileArc arc = g_array_index(profile->arcs, ProfileArc, i);
        if ((core != ALL_CORES && arc.core != core) || !in_range(options, arc.to))
            continue;
        if (core != ALL_CORES)
            arc.core = 0;
        g_array_append_val(part->arcs, arc);
    }
    return part;
}

typedef struct {
    uint64_t kept, out_of_range, without_address;
} Census;

static Census take_census(const Profile *profile, const SaveOptions *options)
{
    Census census = {0};
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        if (entry->key.depth == 0)
            census.without_address += entry->samples;
        else if (in_range(options, entry->key.stack[0]))
            census.kept += entry->samples;
        else
            census.out_of_range += entry->samples;
    }
    return census;
}

static bool check_census(const Census *census, const SaveOptions *options, GError **error)
{
    if (census->kept > 0)
        return true;
    if (census->out_of_range > 0)
        return fail(error, ERROR_INVALID,
                    "none of the %" PRIu64 " samples lies in the range 0x%" PRIx64 " to 0x%" PRIx64,
                    census->out_of_range + census->without_address, options->start, options->end);
    if (census->without_address > 0)
        return fail(error, ERROR_INVALID, "none of the %" PRIu64 " samples has an address",
                    census->without_address);
    return fail(error, ERROR_INVALID, "there are no samples");
}

static void log_left_out(const Census *census, const Format *format)
{
    uint64_t all = census->kept + census->out_of_range + census->without_address;
    if (census->out_of_range > 0)
        g_message("%" PRIu64 " of %" PRIu64 " samples (%.1f %%) lie outside the range",
                  census->out_of_range, all, 100.0 * census->out_of_range / all);
    if (census->without_address > 0 && format->for_gprof)
        g_message("%" PRIu64 " of %" PRIu64 " samples (%.1f %%) have no address (asleep or "
                  "invalid) and are not in gprof's total",
                  census->without_address, all, 100.0 * census->without_address / all);
}

static bool suits_gmon(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return strstr(name, "gmon") || g_str_has_suffix(name, ".out");
}

static bool save_part(const Profile *part, const char *path, const Format *format,
                      const SaveOptions *options, GError **error)
{
    g_autoptr(GBytes) content = format->encode(part, options, error);
    if (!content || !file_write(path, content, error))
        return fail_within(error, "cannot write %s: ", path);
    if (format->for_gprof)
        advise_on_gprof(part, path, options->symbols);
    return true;
}

static bool splits_by_core(const Format *format, const Profile *profile)
{
    return format->for_gprof && profile->cores->len > 1;
}

char *format_describe_saved(const Profile *profile, const char *path, const SaveOptions *options)
{
    return g_strconcat(path, splits_by_core(choose_format(path, options), profile) ? ".*" : "",
                       NULL);
}

static bool save_each_core(const Profile *profile, const char *path, const Format *format,
                           const SaveOptions *options, GError **error)
{
    if (file_is_special(path))
        return fail(error, ERROR_INVALID, "cannot write %s: each core needs a gmon file of its own",
                    path);

    for (unsigned core = 0; core < profile->cores->len; core++) {
        /* The name may come from a file, and must not lead into another folder. */
        g_autofree char *name = g_strdup(profile_core(profile, core)->name);
        g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-", '_');
        g_autofree char *core_path = g_strconcat(path, ".", name, NULL);

        g_autoptr(Profile) part = select_part(profile, core, options);
        if (take_census(part, options).kept == 0) {
            g_warning("%s is not written: that core has no sample to put there", core_path);
            continue;
        }
        if (!save_part(part, core_path, format, options, error))
            return false;
        g_message("core %s is in %s", name, core_path);
    }
    return true;
}

bool format_save(const Profile *profile, const char *path, const SaveOptions *options,
                 GError **error)
{
    if (!format_check(path, options, error))
        return false;

    Census census = take_census(profile, options);
    if (!check_census(&census, options, error))
        return fail_within(error, "%s is not written: ", path);

    g_autoptr(Symbols) no_names = symbols_new();
    SaveOptions complete = *options;
    if (!complete.symbols)
        complete.symbols = no_names;

    const Format *format = choose_format(path, options);
    log_left_out(&census, format);
    if (!options->format && format->for_gprof && !suits_gmon(path))
        g_message("%s gets the gmon format; a name such as *.pb.gz or *.html chooses another",
                  path);
    if (splits_by_core(format, profile))
        return save_each_core(profile, path, format, &complete, error);

    g_autoptr(Profile) part = select_part(profile, ALL_CORES, options);
    return save_part(part, path, format, &complete, error);
}
