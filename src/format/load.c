/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/format.h"

#include "format/file.h"
#include "format/gmon.h"
#include "format/intake.h"
#include "format/pprof.h"
#include "format/swo.h"

#include <elf.h>
#include <inttypes.h>

static bool decode(GBytes *content, const char *path, double swo_rate, Profile *profile,
                   Symbols *symbols, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(content, &size);
    if (size == 0)
        return fail(error, ERROR_INVALID, "the file is empty");
    if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0)
        return fail(error, ERROR_INVALID, "an ELF file, not a profile: give it with --elf");

    if (gmon_recognise(content))
        return gmon_decode(content, path, profile, error);

    /* Neither pprof nor SWO has a mark of its own. */
    g_autoptr(GError) not_pprof = NULL;
    if (pprof_decode(content, profile, symbols, &not_pprof))
        return true;
    if (profile->cores->len == 0 && swo_rate > 0)
        return swo_decode(content, path, swo_rate, profile, error);
    if (profile->cores->len == 0 && swo_recognise(content))
        return fail(error, ERROR_INVALID,
                    "it looks like a raw SWO capture, which has no time in it: use 'convert "
                    "--swo-rate HZ', with the core's clock divided by the sampling period");
    g_propagate_error(error, g_steal_pointer(&not_pprof));
    return false;
}

static bool load_file(const char *path, double swo_rate, Profile *profile, Symbols *symbols,
                      GError **error)
{
    g_autoptr(GBytes) content = file_read(path, error);
    if (!content || !decode(content, path, swo_rate, profile, symbols, error) ||
        !intake_check(profile, error))
        return false;
    if (profile->entries->len == 0 && profile->arcs->len == 0)
        return fail(error, ERROR_INVALID, "it holds no samples");
    arcs_coalesce(profile->arcs);
    return true;
}

/* A file that names no core is taken to be of the one core that the other file names. */
static void adopt_core_name(Profile *profile, const Profile *other)
{
    if (profile->cores->len != 1 || other->cores->len != 1)
        return;
    ProfileCore *core = profile_core(profile, 0);
    if (g_str_equal(core->name, UNNAMED_CORE)) {
        g_free(core->name);
        core->name = g_strdup(profile_core(other, 0)->name);
    }
}

static bool check_same_architecture(const Profile *sum, const Profile *next, GError **error)
{
    for (unsigned i = 0; i < sum->cores->len; i++)
        for (unsigned j = 0; j < next->cores->len; j++) {
            const ProfileCore *a = profile_core(sum, i), *b = profile_core(next, j);
            if (g_str_equal(a->name, b->name) && a->architecture && b->architecture &&
                !g_str_equal(a->architecture, b->architecture))
                return fail(error, ERROR_INVALID,
                            "it is of another architecture than the files before it");
        }
    return true;
}

static void warn_of_other_firmware(const Profile *sum, const Profile *next, const char *path)
{
    g_autoptr(GHashTable) code = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < sum->fingerprints->len; i++) {
        CodeFingerprint *fingerprint = &g_array_index(sum->fingerprints, CodeFingerprint, i);
        g_hash_table_insert(code, &fingerprint->address, fingerprint->bytes);
    }
    for (unsigned i = 0; i < next->fingerprints->len; i++) {
        const CodeFingerprint *fingerprint = &g_array_index(next->fingerprints, CodeFingerprint, i);
        const uint8_t *before = g_hash_table_lookup(code, &fingerprint->address);
        if (before && memcmp(before, fingerprint->bytes, sizeof fingerprint->bytes) != 0) {
            g_warning("%s is of other firmware than the files before it (the code at 0x%" PRIx64
                      " differs), so their sum mixes up functions",
                      path, fingerprint->address);
            return;
        }
    }
}

static bool add_file(const char *path, double swo_rate, Profile *sum, Symbols *symbols,
                     GError **error)
{
    /* Until there is something to add to, the copying that a merge does can be spared. */
    if (sum->cores->len == 0)
        return load_file(path, swo_rate, sum, symbols, error);

    g_autoptr(Profile) next = profile_new();
    if (!load_file(path, swo_rate, next, symbols, error))
        return false;
    adopt_core_name(sum, next);
    adopt_core_name(next, sum);
    if (!check_same_architecture(sum, next, error))
        return false;
    warn_of_other_firmware(sum, next, path);
    /* A gmon file names no method, and its samples must not pass for the other file's kind. */
    bool mixed = !sum->method != !next->method && sum->entries->len > 0 && next->entries->len > 0;
    profile_merge(sum, next);
    if (mixed) {
        g_free(sum->method);
        sum->method = g_strdup(MIXED_METHOD);
    }
    return intake_check(sum, error);
}

Profile *format_load_with_swo(const char *const *paths, double swo_rate, Symbols *symbols,
                              GError **error)
{
    g_autoptr(Profile) sum = profile_new();
    for (; *paths; paths++)
        if (!add_file(*paths, swo_rate, sum, symbols, error)) {
            g_prefix_error(error, "cannot read %s: ", *paths);
            return NULL;
        }
    return g_steal_pointer(&sum);
}

Profile *format_load(const char *const *paths, Symbols *symbols, GError **error)
{
    return format_load_with_swo(paths, 0, symbols, error);
}
