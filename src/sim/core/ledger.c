/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/core/ledger.h"

Ledger *ledger_new(GArray *functions)
{
    Ledger *ledger = g_new0(Ledger, 1);
    ledger->functions = g_array_ref(functions);
    ledger->cycles = g_new0(uint64_t, functions->len + 1);
    ledger->calls = g_new0(uint64_t, functions->len + 1);
    ledger->timesheet = timesheet_new();
    ledger->stacks = json_object();
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_array_unref(ledger->functions);
    timesheet_free(ledger->timesheet);
    g_free(ledger->cycles);
    g_free(ledger->calls);
    json_decref(ledger->stacks);
    g_free(ledger);
}

Account ledger_account(Ledger *ledger, uint64_t address)
{
    const Function *functions = (const Function *)ledger->functions->data;
    unsigned count = ledger->functions->len;

    unsigned next = 0; /* the first function that ends after the address */
    for (unsigned limit = count; next < limit;) {
        unsigned middle = (next + limit) / 2;
        if (functions[middle].end <= address)
            next = middle + 1;
        else
            limit = middle;
    }

    if (next < count && functions[next].start <= address)
        return (Account){functions[next].start, functions[next].end, &ledger->cycles[next],
                         &ledger->calls[next]};
    return (Account){next > 0 ? functions[next - 1].end : 0,
                     next < count ? functions[next].start : UINT64_MAX, &ledger->cycles[count],
                     &ledger->calls[count]};
}

void ledger_stop(Ledger *ledger, SimTime now)
{
    ledger->halts++;
    ledger->is_stopped = true;
    ledger->stopped_since = now;
}

void ledger_count_stack(Ledger *ledger, const char *stack)
{
    json_int_t before = json_integer_value(json_object_get(ledger->stacks, stack));
    json_object_set_new(ledger->stacks, stack, json_integer(before + 1));
}

static SimTime current_stop(const Ledger *ledger, SimTime now)
{
    return ledger->is_stopped ? MAX(now - ledger->stopped_since, 0) : 0;
}

void ledger_resume(Ledger *ledger, SimTime now)
{
    SimTime stop = current_stop(ledger, now);
    ledger->stopped += stop;
    ledger->longest_stop = MAX(ledger->longest_stop, stop);
    ledger->is_stopped = false;
}

void ledger_clear(Ledger *ledger, SimTime now)
{
    memset(ledger->cycles, 0, (ledger->functions->len + 1) * sizeof *ledger->cycles);
    memset(ledger->calls, 0, (ledger->functions->len + 1) * sizeof *ledger->calls);
    timesheet_clear(ledger->timesheet);
    json_object_clear(ledger->stacks);
    *ledger = (Ledger){ledger->functions,   ledger->cycles, ledger->timesheet,
                       ledger->stacks,      ledger->calls,  .is_stopped = ledger->is_stopped,
                       .stopped_since = now};
}

static json_t *by_function(const Ledger *ledger, const uint64_t *counts)
{
    json_t *functions = json_object();
    for (unsigned i = 0; i <= ledger->functions->len; i++) {
        if (counts[i] == 0)
            continue;
        const char *name = i < ledger->functions->len
                               ? g_array_index(ledger->functions, Function, i).name
                               : "(unknown)";
        json_int_t namesakes = json_integer_value(json_object_get(functions, name));
        json_object_set_new(functions, name, json_integer(namesakes + counts[i]));
    }
    return functions;
}

json_t *ledger_to_json(const Ledger *ledger, SimTime now)
{
    json_int_t total = 0;
    for (unsigned i = 0; i <= ledger->functions->len; i++)
        total += ledger->cycles[i];

    SimTime stop = current_stop(ledger, now);
    json_t *truth = json_object();
    json_object_set_new(truth, "functions", by_function(ledger, ledger->cycles));
    json_object_set_new(truth, "calls", by_function(ledger, ledger->calls));
    json_object_set_new(truth, "contexts", timesheet_to_json(ledger->timesheet));
    json_object_set(truth, "stacks", ledger->stacks);
    json_object_set_new(truth, "cycles", json_integer(total));
    json_object_set_new(truth, "sleep_cycles", json_integer(ledger->sleep_cycles));
    json_object_set_new(truth, "halts", json_integer(ledger->halts));
    json_object_set_new(truth, "resets", json_integer(ledger->resets));
    json_object_set_new(truth, "pc_samples", json_integer(ledger->pc_samples));
    json_object_set_new(truth, "stopped_seconds",
                        json_real(time_in_seconds(ledger->stopped + stop)));
    json_object_set_new(truth, "longest_stop_seconds",
                        json_real(time_in_seconds(MAX(ledger->longest_stop, stop))));
    return truth;
}
