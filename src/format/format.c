/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/format.h"

#include "format/encoders.h"
#include "format/file.h"
#include "format/gmon.h"
#include "format/gprof_advice.h"
#include "format/pprof.h"
#include "report/summary.h"

#include <inttypes.h>
#include <unistd.h>

#define ALL_CORES G_MAXUINT

typedef struct {
    const char *name;
    const char *patterns[3]; /* of the file names that choose it */
    GBytes *(*encode)(const Profile *profile, const SaveOptions *options, GError **error);
    bool loads;     /* format_load() reads it; these are also the binary ones */
    bool for_gprof; /* holds one core, and only samples that have an address */
} Format;

/* The first pattern that matches wins. */
static const Format formats[] = {
    {"pprof", {"*.pb.gz", "*.pprof", STANDARD_OUTPUT}, .encode = pprof_encode, .loads = true},
    {"html", {"*.html", "*.htm"}, .encode = html_encode},
    {"folded", {"*.folded"}, .encode = folded_encode},
    {"json", {"*.json"}, .encode = json_encode},
    {"text", {"*.txt"}, .encode = text_encode},
    {"callgrind", {"callgrind.out*", "*.callgrind"}, .encode = callgrind_encode},
    {"gmon", {"*"}, .encode = gmon_encode, .loads = true, .for_gprof = true},
};

/* Whoever chooses such a name expects a format that ocdprof does not write, and never gmon. */
static const char *const foreign_suffixes[] = {".svg", ".png", ".jpg", ".jpeg", ".gif",
                                               ".pdf", ".dot", ".csv", ".tsv",  ".xlsx",
                                               ".xml", ".md",  NULL};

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
    for (const Format *format = formats;; format++)
        for (size_t i = 0; i < G_N_ELEMENTS(format->patterns) && format->patterns[i]; i++)
            if (g_pattern_match_simple(format->patterns[i], lower))
                return format;
}

static bool check_name(const char *path, const SaveOptions *options, GError **error)
{
    const Format *format = choose_format(path, options);
    g_autofree char *suffix = g_ascii_strdown(strrchr(path, '.') ?: "", -1);
    if (!options->format && format->for_gprof && g_strv_contains(foreign_suffixes, suffix))
        return fail(error, ERROR_UNSUPPORTED,
                    "ocdprof writes no %s files; *.html has a flame graph, *.folded feeds other "
                    "tools that draw one, and *.json has the table",
                    suffix);
    if (format->loads && file_is_standard_output(path) && isatty(STDOUT_FILENO))
        return fail(error, ERROR_INVALID, "%s is a binary format, and standard output a terminal",
                    format->name);
    return true;
}

bool format_keeps_samples(const char *path, const SaveOptions *options)
{
    return choose_format(path, options)->loads && options->query.filter_count == 0;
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
    return (check_name(path, options, error) && file_check_writable(path, error)) ||
           fail_within(error, "cannot write %s: ", path);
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

/* What goes into one file. */
static Profile *select_part(const Profile *profile, unsigned core, const SaveOptions *options)
{
    Profile *part = profile_new_like(profile);
    g_autofree int *cores = g_new(int, profile->cores->len);
    for (unsigned i = 0; i < profile->cores->len; i++)
        cores[i] = core == ALL_CORES || i == core
                       ? (int)profile_add_core(part, profile_core(profile, i))
                       : NO_CORE;
    select_entries(part, profile, core, options);
    profile_copy_calls(part, profile, cores, options->ranged ? options->start : 0,
                       options->ranged ? options->end - 1 : UINT64_MAX);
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

static bool splits_by_core(const Format *format, const Profile *profile, const SaveOptions *options)
{
    unsigned cores_named = 0;
    for (unsigned i = 0; i < options->query.filter_count; i++)
        cores_named += options->query.filters[i].key == FILTER_CORE;
    return format->for_gprof && profile->cores->len > 1 && cores_named != 1;
}

char *format_describe_saved(const Profile *profile, const char *path, const SaveOptions *options)
{
    return g_strconcat(
        path, splits_by_core(choose_format(path, options), profile, options) ? ".*" : "", NULL);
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

    g_autoptr(Symbols) no_names = symbols_new();
    SaveOptions complete = *options;
    if (!complete.symbols)
        complete.symbols = no_names;

    g_autoptr(Profile) selected = NULL;
    if (options->query.filter_count > 0 &&
        !(profile = selected = profile_select(profile, complete.symbols, &options->query, error)))
        return fail_within(error, "%s is not written: ", path);
    complete.query = (Query){.per = options->query.per};
    Census census = take_census(profile, options);
    if (!check_census(&census, options, error))
        return fail_within(error, "%s is not written: ", path);

    const Format *format = choose_format(path, options);
    log_left_out(&census, format);
    if (!options->format && format->for_gprof && !suits_gmon(path))
        g_message("%s gets the gmon format; a name such as *.pb.gz or *.html chooses another",
                  path);
    if (splits_by_core(format, profile, &complete))
        return save_each_core(profile, path, format, &complete, error);

    g_autoptr(Profile) part = select_part(profile, ALL_CORES, options);
    return save_part(part, path, format, &complete, error);
}
