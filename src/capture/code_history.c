/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/code_history.h"

#include "symbol/image.h"

#include <inttypes.h>

#define BLOCK_SIZE 64
#define READ_WIDTH 4

/* What is known of the bytes in one aligned block of memory. */
typedef struct {
    uint64_t address; /* first, for g_int64_hash() */
    uint64_t known;   /* a bit for each */
    uint8_t bytes[BLOCK_SIZE];
    bool overwritten; /* since its version ended, so it can no longer be read */
} Block;

typedef struct {
    Profile *samples;
    GHashTable *blocks; /* a set of Block: those with samples, as they were then */
} Version;

struct CodeHistory {
    GArray *past;        /* Version, the oldest first */
    GHashTable *written; /* a set of Block: the present version */
};

static GHashTable *blocks_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static uint64_t block_start(uint64_t address)
{
    return address - address % BLOCK_SIZE;
}

static Block *find_block(GHashTable *blocks, uint64_t address)
{
    return g_hash_table_lookup(blocks, &(uint64_t){block_start(address)});
}

static Block *add_block(GHashTable *blocks, uint64_t address)
{
    Block *block = find_block(blocks, address);
    if (!block) {
        block = g_memdup2(&(Block){.address = block_start(address)}, sizeof *block);
        g_hash_table_add(blocks, block);
    }
    return block;
}

static void version_clear(void *element)
{
    Version *version = element;
    profile_free(version->samples);
    g_hash_table_unref(version->blocks);
}

CodeHistory *code_history_new(void)
{
    CodeHistory *history = g_new(CodeHistory, 1);
    *history = (CodeHistory){g_array_new(false, false, sizeof(Version)), blocks_new()};
    g_array_set_clear_func(history->past, version_clear);
    return history;
}

void code_history_free(CodeHistory *history)
{
    g_array_unref(history->past);
    g_hash_table_unref(history->written);
    g_free(history);
}

void code_history_forget_samples(CodeHistory *history)
{
    g_array_set_size(history->past, 0);
}

bool profile_has_code_near(const Profile *profile, uint64_t address, size_t size)
{
    uint64_t first = block_start(address), last = block_start(address + size - 1);
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const SampleKey *key = &profile_entry_at(profile, i)->key;
        for (unsigned level = 0; level < key->depth; level++) {
            if (key->stack[level] >= first && block_start(key->stack[level]) <= last)
                return true;
        }
    }
    return false;
}

void code_history_end_version(CodeHistory *history, Profile *samples)
{
    Version version = {samples, blocks_new()};
    for (unsigned i = 0; i < samples->entries->len; i++) {
        const SampleKey *key = &profile_entry_at(samples, i)->key;
        for (unsigned level = 0; level < key->depth; level++) {
            Block *block = add_block(version.blocks, key->stack[level]);
            *block = *(find_block(history->written, block->address) ?: block);
        }
    }
    g_array_append_val(history->past, version);
}

/* Saves the block for the versions that have samples in it, and still share it with the target. */
static void save_block(CodeHistory *history, Target *target, uint64_t start)
{
    Block saved = {.address = start};
    for (unsigned i = 0; i < history->past->len; i++) {
        Block *block = find_block(g_array_index(history->past, Version, i).blocks, start);
        if (!block || block->overwritten)
            continue;
        if (!saved.overwritten &&
            target_read_memory(target, start, READ_WIDTH, saved.bytes, BLOCK_SIZE, NULL)) {
            target_hide_breakpoints(target, start, saved.bytes, BLOCK_SIZE);
            saved.known = UINT64_MAX;
        }
        saved.overwritten = true;
        *block = saved;
    }
}

void code_history_note_write(CodeHistory *history, Target *target, uint64_t address,
                             const uint8_t *bytes, size_t size)
{
    Block *block = NULL;
    for (size_t i = 0; i < size; i++) {
        unsigned offset = (address + i) % BLOCK_SIZE;
        if (!block || offset == 0) {
            block = add_block(history->written, address + i);
            save_block(history, target, block->address);
        }
        block->bytes[offset] = bytes[i];
        block->known |= UINT64_C(1) << offset;
    }
}

/* Summing. */

typedef struct {
    GHashTable *blocks;  /* of the version at hand */
    GHashTable *present; /* NULL if that is the last version with samples */
    const Symbols *symbols;
    GHashTable *verdicts; /* by Function: whether it differs */
} Comparison;

static bool byte_differs(const Block *block, uint64_t address, const uint8_t *other)
{
    unsigned offset = address % BLOCK_SIZE;
    return block && other && (block->known >> offset & 1) && block->bytes[offset] != *other;
}

/* The whole function, since another may have the same instruction at one address. */
static bool function_differs(const Comparison *comparison, const Image *image,
                             const Function *function)
{
    void *verdict;
    if (g_hash_table_lookup_extended(comparison->verdicts, function, NULL, &verdict))
        return verdict;
    bool differs = false;
    for (uint64_t at = function->address; !differs && at - function->address < function->size; at++)
        differs = byte_differs(find_block(comparison->blocks, at), at, image_code(image, at, 1));
    g_hash_table_insert(comparison->verdicts, (void *)function, GINT_TO_POINTER(differs));
    return differs;
}

static bool block_differs(const Block *block, const Block *other)
{
    for (unsigned offset = 0; other && offset < BLOCK_SIZE; offset++) {
        if ((other->known >> offset & 1) && byte_differs(block, offset, &other->bytes[offset]))
            return true;
    }
    return false;
}

static bool is_other_code(const Comparison *comparison, uint64_t address)
{
    const Block *block = find_block(comparison->blocks, address);
    if (!block || !(block->known || block->overwritten))
        return false;
    const GPtrArray *images = symbols_images(comparison->symbols);
    bool named = false;
    for (unsigned i = 0; i < images->len; i++) {
        const Function *function = image_function(images->pdata[i], address);
        if (function && block->known && !function_differs(comparison, images->pdata[i], function))
            return false;
        named |= function != NULL;
    }
    return named ||
           (comparison->present && block_differs(block, find_block(comparison->present, address)));
}

/* Returns how many samples have lost their address. */
static uint64_t add_version(Profile *sum, const Profile *samples, const Comparison *comparison)
{
    g_autoptr(Profile) kept = profile_new_like(samples);
    for (unsigned i = 0; i < samples->cores->len; i++)
        profile_add_core(kept, profile_core(samples, i));
    uint64_t nameless = 0;
    for (unsigned i = 0; i < samples->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(samples, i);
        SampleKey key = entry->key;
        for (key.depth = 0; key.depth < entry->key.depth; key.depth++) {
            if (is_other_code(comparison, key.stack[key.depth]))
                break;
        }
        key.cut = key.depth < entry->key.depth ? key.depth > 0 : key.cut;
        nameless += key.depth == 0 && entry->key.depth > 0 ? entry->samples : 0;
        profile_add_entry(kept, &key, entry);
    }
    if (nameless == 0)
        profile_merge_calls(kept, samples);
    /* Only what still has an address has to agree with an ELF file. */
    for (unsigned i = kept->fingerprints->len; i-- > 0;) {
        const CodeFingerprint *fingerprint = &g_array_index(kept->fingerprints, CodeFingerprint, i);
        if (nameless > 0 && find_block(comparison->blocks, fingerprint->address) &&
            find_block(comparison->blocks, fingerprint->address)->known)
            g_array_remove_index(kept->fingerprints, i);
    }
    profile_merge(sum, kept);
    return nameless;
}

Profile *code_history_sum(const CodeHistory *history, const Profile *present,
                          const Symbols *symbols)
{
    Profile *sum = profile_new();
    unsigned last = history->past->len - (history->past->len > 0 && profile_samples(present) == 0);
    uint64_t nameless = 0;
    for (unsigned i = 0; i <= history->past->len; i++) {
        const Version *past =
            i < history->past->len ? &g_array_index(history->past, Version, i) : NULL;
        g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
        Comparison comparison = {past ? past->blocks : history->written,
                                 i < last ? history->written : NULL, symbols, verdicts};
        nameless += add_version(sum, past ? past->samples : present, &comparison);
    }
    if (nameless > 0)
        g_message("Code was written over, and %" PRIu64 " samples are of another version than %s. "
                  "They have no address",
                  nameless, symbols_images(symbols)->len ? "the ELF file's" : "the last");
    return sum;
}
