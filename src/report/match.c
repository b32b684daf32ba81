/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/match.h"

#include "report/printable.h"
#include "symbol/image.h"

#include <inttypes.h>

#define FEW_SAMPLES_PERCENT 1

static bool can_run(const ProfileCore *core, const Image *image)
{
    if (!core->architecture)
        return true;
    if (g_str_equal(core->architecture, "aarch64") && g_str_equal(image->architecture, "arm"))
        return true;
    return g_str_equal(core->architecture, image->architecture) &&
           image->address_size <= core->address_size;
}

static bool check_architecture(const Profile *profile, const Image *image, GError **error)
{
    if (profile->cores->len == 0)
        return true;
    for (unsigned i = 0; i < profile->cores->len; i++)
        if (can_run(profile_core(profile, i), image))
            return true;

    const ProfileCore *core = profile_core(profile, 0);
    g_autofree char *architecture = printable(core->architecture);
    return fail(
        error, ERROR_INVALID,
        "%s: built for %s (%u-bit), but the profile is of another architecture: %s (%u-bit)",
        image->path, image->architecture, image->address_size * CHAR_BIT, architecture,
        core->address_size * CHAR_BIT);
}

/* Some chips read as zeros while they sleep. */
static bool is_blank(const CodeWitness *witness)
{
    for (size_t i = 0; i < sizeof witness->bytes; i++)
        if (witness->bytes[i])
            return false;
    return true;
}

/* Finds the first byte of the witness that a file holds otherwise. */
static const Image *contradicted(const Symbols *symbols, const CodeWitness *witness,
                                 uint64_t *address)
{
    for (size_t i = 0; i < sizeof witness->bytes; i++) {
        *address = witness->address + i;
        const Image *image = symbols_image(symbols, *address);
        /* Between functions there may be variables, or a checksum that was patched in later. */
        if (!image || (image->functions->len > 0 && !image_function(image, *address)))
            continue;
        const uint8_t *code = image_code(image, *address, 1);
        if (code && *code != witness->bytes[i])
            return image;
    }
    return NULL;
}

static void compare_witnesses(const Profile *profile, const Symbols *symbols)
{
    g_autoptr(GHashTable) warned = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < profile->witnesses->len; i++) {
        const CodeWitness *witness = &g_array_index(profile->witnesses, CodeWitness, i);
        uint64_t address;
        const Image *image = is_blank(witness) ? NULL : contradicted(symbols, witness, &address);
        if (image && g_hash_table_add(warned, (void *)image))
            g_warning("%s is not what the target runs: its code differs at 0x%08" PRIx64
                      ", so names and lines may be wrong",
                      image->path, address);
    }
}

static void check_coverage(const Profile *profile, const Symbols *symbols)
{
    double inside = 0, all = 0;
    const ProfileEntry *hottest = NULL;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(profile->entries, i);
        if (entry->key.depth == 0 || entry->key.kind != SAMPLE_BUSY)
            continue;
        all += entry->samples;
        inside += symbols_image(symbols, entry->key.stack[0]) ? entry->samples : 0;
        if (!hottest || entry->samples > hottest->samples)
            hottest = entry;
    }
    if (hottest && 100 * inside < FEW_SAMPLES_PERCENT * all)
        g_warning("the ELF holds next to none of the samples, which lie around 0x%08" PRIx64
                  ": it is not what the target runs, or needs an offset (FILE@OFFSET)",
                  hottest->key.stack[0]);
}

bool check_symbols_match(const Profile *profile, Symbols *symbols, GError **error)
{
    const GPtrArray *images = symbols_images(symbols);
    if (images->len == 0)
        return true;
    for (unsigned i = 0; i < images->len; i++) {
        const Image *image = g_ptr_array_index(images, i);
        if (!check_architecture(profile, image, error))
            return false;
        if (image->functions->len == 0)
            g_warning("%s has no function symbols: it is stripped, and gives only addresses",
                      image->path);
    }
    compare_witnesses(profile, symbols);
    check_coverage(profile, symbols);
    return true;
}
