/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the variables that -watch names along with the samples of one core. */
#pragma once

#include "capture/accounting.h"
#include "capture/source.h"
#include "symbol/symbols.h"

typedef struct Watches Watches;

/* Makes the source read them. `expressions` ends with NULL, and must outlive the capture. */
Watches *watches_open(Source *source, const Symbols *symbols, const char *const *expressions,
                      GError **error);
void watches_free(Watches *watches);

/* Follows every burst, once that is booked. */
void watches_complete(Watches *watches, const Burst *burst, const Accounting *accounting);
