/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a core's caches make of code that is written. They hold no data here: fetching a word that
 * real caches could give in its old form is a breach.
 */
#pragma once

#include "sim/breaches.h"
#include "sim/bus.h"

typedef struct Caches Caches;

/* They start off. They must live as long as the bus carries writes. */
Caches *caches_new(Bus *bus, Breaches *breaches);
void caches_free(Caches *caches);

void caches_enable(Caches *caches, bool data, bool instructions);
void caches_fetch(Caches *caches, uint64_t address);

/* Each acts on the line of 32 bytes around the address. */
void caches_clean_data(Caches *caches, uint64_t address);
void caches_invalidate_code(Caches *caches, uint64_t address);

void caches_invalidate_all_code(Caches *caches);
