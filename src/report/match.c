/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/match.h"

#include <inttypes.h>

#define FEW_SAMPLES_PERCENT 1

static bool can_run(const char *architecture, unsigned address_size, const Image *image)
{
    if (!architecture) /* unknown, as in a gmon file */
        return true;
    if (arch_by_name(architecture) == &arch_aarch64 && image->arch == &arch_arm)
        return true;
    return g_str_equal(architecture, image->arch->name) && image->address_size <= address_size;
}

bool check_can_run(const Image *image, const char *architecture, unsigned address_size,
                   GError **error)
{
    return can_run(architecture, address_size, image) ||
           fail(error, ERROR_INVALID,
                "%s: built for %s (%u-bit), but the target's architecture is %s (%u-bit)",
                image->path, image->arch->name, image->address_size * CHAR_BIT, architecture,
                address_size * CHAR_BIT);
}

static bool check_some_core_can_run(const Profile *profile, const Image *image, GError **error)
{
    for (unsigned i = profile->cores->len; i-- > 0;) {
        const ProfileCore *core = profile_core(profile, i);
        if (check_can_run(image, core->architecture, core->address_size, i ? NULL : error))
            return true;
    }
    return profile->cores->len == 0;
}

static Nanoseconds time_within(const Profile *profile, const Image *image)
{
    Nanoseconds time = 0;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        if (entry->key.depth > 0 && image_section(image, entry->key.stack[0]))
            time += entry->time;
    }
    return time;
}

static bool is_native(const ProfileCore *core, const Image *image)
{
    return !core->architecture || (g_str_equal(core->architecture, image->arch->name) &&
                                   core->address_size == image->address_size);
}

const Image *main_program(const Profile *profile, const Symbols *symbols)
{
    const ProfileCore *core = profile_core(profile, 0);
    const GPtrArray *images = symbols_images(symbols);
    const Image *best = NULL;
    Nanoseconds most = 0;
    for (unsigned i = 0; i < images->len; i++) {
        const Image *image = images->pdata[i];
        if (!can_run(core->architecture, core->address_size, image))
            continue;
        Nanoseconds time = time_within(profile, image);
        if (time > most || (!best && is_native(core, image))) {
            best = image;
            most = time;
        }
    }
    return best;
}

/* Some chips read as zeros while they sleep, and may fall asleep between two words. */
static bool is_in_blank_word(const CodeFingerprint *fingerprint, size_t index)
{
    return load_le(fingerprint->bytes + index - index % sizeof(uint32_t), sizeof(uint32_t)) == 0;
}

/* Finds the first byte of the fingerprint that a file holds otherwise. */
static const Image *contradicted(const Symbols *symbols, const CodeFingerprint *fingerprint,
                                 uint64_t *address)
{
    for (size_t i = 0; i < sizeof fingerprint->bytes; i++) {
        *address = fingerprint->address + i;
        const Image *image = symbols_image(symbols, *address);
        /* Between functions there may be variables, or a checksum that was patched in later. */
        if (!image || (image->functions->len > 0 && !image_function(image, *address)))
            continue;
        const uint8_t *code = image_code(image, *address, 1);
        if (code && *code != fingerprint->bytes[i] && !is_in_blank_word(fingerprint, i))
            return image;
    }
    return NULL;
}

static void compare_fingerprints(const Profile *profile, const Symbols *symbols,
                                 GPtrArray *warnings)
{
    g_autoptr(GHashTable) warned = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < profile->fingerprints->len; i++) {
        const CodeFingerprint *fingerprint =
            &g_array_index(profile->fingerprints, CodeFingerprint, i);
        uint64_t address;
        const Image *image = contradicted(symbols, fingerprint, &address);
        if (image && g_hash_table_add(warned, (void *)image))
            g_ptr_array_add(
                warnings,
                g_strdup_printf("%s is not what the target runs: its code differs at 0x%08" PRIx64
                                ", so names and lines may be wrong",
                                image->path, address));
    }
}

static void check_coverage(const Profile *profile, const Symbols *symbols, GPtrArray *warnings)
{
    double inside = 0, all = 0,
           enough = FEW_SAMPLES_PERCENT * (double)profile_samples(profile) / 100;
    const ProfileEntry *hottest = NULL;
    for (unsigned i = 0; i < profile->entries->len && inside <= enough; i++) {
        const ProfileEntry *entry = g_ptr_array_index(profile->entries, i);
        if (entry->key.depth == 0 || entry->key.kind != SAMPLE_BUSY)
            continue;
        all += entry->samples;
        inside += symbols_image(symbols, entry->key.stack[0]) ? entry->samples : 0;
        if (!hottest || entry->samples > hottest->samples)
            hottest = entry;
    }
    if (hottest && 100 * inside < FEW_SAMPLES_PERCENT * all)
        g_ptr_array_add(
            warnings, g_strdup_printf(
                          "the ELF holds next to none of the samples, which lie around 0x%08" PRIx64
                          ": it is not what the target runs, or needs an offset (FILE@OFFSET)",
                          hottest->key.stack[0]));
}

GStrv symbol_warnings(const Profile *profile, const Symbols *symbols)
{
    GPtrArray *warnings = g_ptr_array_new();
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++) {
        const Image *image = g_ptr_array_index(images, i);
        if (image->debug_problem)
            g_ptr_array_add(warnings, g_strdup(image->debug_problem));
        if (image->functions->len == 0 && image->overlays->len == 0 &&
            image->rom_functions->len == 0)
            g_ptr_array_add(warnings, g_strdup_printf("%s is stripped: without function symbols it "
                                                      "gives only addresses",
                                                      image->path));
    }
    if (images->len > 0) {
        compare_fingerprints(profile, symbols, warnings);
        check_coverage(profile, symbols, warnings);
    } else {
        const GPtrArray *embedded = symbols_embedded_warnings(symbols);
        for (unsigned i = 0; i < embedded->len; i++)
            g_ptr_array_add(warnings, g_strdup(embedded->pdata[i]));
    }
    g_ptr_array_add(warnings, NULL);
    return (GStrv)g_ptr_array_free(warnings, FALSE);
}

bool check_symbols_match(const Profile *profile, Symbols *symbols, GError **error)
{
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++)
        if (!check_some_core_can_run(profile, g_ptr_array_index(images, i), error))
            return false;

    g_auto(GStrv) warnings = symbol_warnings(profile, symbols);
    for (char **warning = warnings; *warning; warning++)
        g_warning("%s", *warning);
    return true;
}
