/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of everything that the host did against a specification. */
#pragma once

#include <glib.h>
#include <jansson.h>

typedef struct Breaches Breaches;

Breaches *breaches_new(void);
void breaches_free(Breaches *breaches);

/* Records a breach. Each distinct sentence is kept, and printed on stderr, once. */
void breach(Breaches *breaches, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A new array of the sentences, oldest first. */
json_t *breaches_to_json(const Breaches *breaches);
