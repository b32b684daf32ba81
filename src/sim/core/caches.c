/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/core/caches.h"

#define WORDS_IN_LINE 8

struct Caches {
    Breaches *breaches;
    bool data, instructions;

    /* Sets of words. */
    GHashTable *dirty;   /* written to the data cache only, where no fetch looks */
    GHashTable *fetched; /* in the instruction cache */
    GHashTable *stale;   /* written since */
};

static void *word_at(uint64_t address)
{
    return GSIZE_TO_POINTER(address / 4);
}

static void on_write(void *self, uint64_t address)
{
    Caches *caches = self;
    if (caches->data)
        g_hash_table_add(caches->dirty, word_at(address));
    if (caches->instructions && g_hash_table_contains(caches->fetched, word_at(address)))
        g_hash_table_add(caches->stale, word_at(address));
}

Caches *caches_new(Bus *bus, Breaches *breaches)
{
    Caches *caches = g_new(Caches, 1);
    *caches = (Caches){
        .breaches = breaches,
        .dirty = g_hash_table_new(NULL, NULL),
        .fetched = g_hash_table_new(NULL, NULL),
        .stale = g_hash_table_new(NULL, NULL),
    };
    bus_observe(bus, on_write, caches);
    return caches;
}

void caches_free(Caches *caches)
{
    g_hash_table_unref(caches->dirty);
    g_hash_table_unref(caches->fetched);
    g_hash_table_unref(caches->stale);
    g_free(caches);
}

void caches_enable(Caches *caches, bool data, bool instructions)
{
    caches->data = data;
    caches->instructions = instructions;
    if (!data)
        g_hash_table_remove_all(caches->dirty);
    if (!instructions)
        caches_invalidate_all_code(caches);
}

void caches_fetch(Caches *caches, uint64_t address)
{
    if (g_hash_table_remove(caches->dirty, word_at(address)))
        breach(caches->breaches, "code was written, and the data cache was not cleaned");
    if (g_hash_table_remove(caches->stale, word_at(address)))
        breach(caches->breaches, "code was written, and the instruction cache kept the old");
    if (caches->instructions)
        g_hash_table_add(caches->fetched, word_at(address));
}

static void remove_line(GHashTable *words, uint64_t address)
{
    uint64_t line = address - address % (4 * WORDS_IN_LINE);
    for (uint64_t i = 0; i < WORDS_IN_LINE; i++)
        g_hash_table_remove(words, word_at(line + 4 * i));
}

void caches_clean_data(Caches *caches, uint64_t address)
{
    remove_line(caches->dirty, address);
}

void caches_invalidate_code(Caches *caches, uint64_t address)
{
    remove_line(caches->fetched, address);
    remove_line(caches->stale, address);
}

void caches_invalidate_all_code(Caches *caches)
{
    g_hash_table_remove_all(caches->fetched);
    g_hash_table_remove_all(caches->stale);
}
