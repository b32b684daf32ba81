/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ground truth of one core: where its time went. */
#pragma once

#include "sim/core/timesheet.h"
#include "sim/program.h"
#include "sim/timeline.h"

#include <jansson.h>

typedef struct {
    GArray *functions;
    uint64_t *cycles; /* for each function, and last for code outside all of them */
    Timesheet *timesheet;
    json_t *stacks;  /* halts, by the call stack that the core was in */
    uint64_t *calls; /* like `cycles` */
    uint64_t sleep_cycles;
    uint64_t halts, resets, pc_samples;
    bool is_stopped;
    SimTime stopped_since, stopped, longest_stop;
} Ledger;

/* Addresses whose cycles all go to one counter. */
typedef struct {
    uint64_t start, end;
    uint64_t *cycles, *calls;
} Account;

Ledger *ledger_new(GArray *functions);
void ledger_free(Ledger *ledger);

/* The counter lasts as long as the ledger. */
Account ledger_account(Ledger *ledger, uint64_t address);

void ledger_stop(Ledger *ledger, SimTime now);
void ledger_count_stack(Ledger *ledger, const char *stack);

/* Does nothing unless the core is stopped. */
void ledger_resume(Ledger *ledger, SimTime now);

void ledger_clear(Ledger *ledger, SimTime now);
json_t *ledger_to_json(const Ledger *ledger, SimTime now);
