/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/annotate/watch.h"

#include "symbol/scalar.h"

#define WORD 4

typedef struct {
    const char *name;
    Scalar *scalar;
    unsigned first_word;
} Variable;

struct Watches {
    HaltHook hook; /* where a batch cannot read memory */
    Target *target;
    GArray *variables; /* Variable */
    GArray *addresses; /* uint64_t: of the whole words that hold them */
    GArray *words;     /* uint32_t: what the hook has read and is yet to be sent */

    /* At the last reading. */
    bool has_reading;
    Nanoseconds ran;
    unsigned breaks;
};

static bool read_halted(HaltHook *hook, G_GNUC_UNUSED const uint64_t *prefetched,
                        G_GNUC_UNUSED Sample *sample, GError **error)
{
    Watches *watches = (Watches *)hook;
    g_array_set_size(watches->words, 0);
    for (unsigned i = 0; i < watches->addresses->len; i++) {
        uint8_t bytes[WORD];
        if (!target_read_memory(watches->target, g_array_index(watches->addresses, uint64_t, i),
                                WORD, bytes, WORD, error))
            return false;
        g_array_append_vals(watches->words, &(uint32_t){load_le(bytes, WORD)}, 1);
    }
    return true;
}

static bool add_variable(Watches *watches, const Symbols *symbols, const char *name, GError **error)
{
    Variable variable = {name, scalar_find(symbols, name, error), watches->addresses->len};
    if (!variable.scalar)
        return fail_within(error, "-watch %s: ", name);
    g_array_append_val(watches->variables, variable);
    uint64_t start = variable.scalar->address, end = start + variable.scalar->size;
    for (uint64_t address = start - start % WORD; address < end; address += WORD)
        g_array_append_val(watches->addresses, address);
    return true;
}

Watches *watches_open(Source *source, const Symbols *symbols, const char *const *expressions,
                      GError **error)
{
    Watches *watches = g_new(Watches, 1);
    *watches = (Watches){.hook = {read_halted},
                         .target = source->target,
                         .variables = g_array_new(false, false, sizeof(Variable)),
                         .addresses = g_array_new(false, false, sizeof(uint64_t)),
                         .words = g_array_new(false, false, sizeof(uint32_t))};
    for (; *expressions; expressions++) {
        if (!add_variable(watches, symbols, *expressions, error)) {
            watches_free(watches);
            return NULL;
        }
    }
    if (source->target->type->batches->reads_memory)
        source->request.value_words = watches->addresses;
    else
        g_ptr_array_add(source->request.halt_hooks, &watches->hook);
    return watches;
}

void watches_free(Watches *watches)
{
    for (unsigned i = 0; i < watches->variables->len; i++)
        scalar_free(g_array_index(watches->variables, Variable, i).scalar);
    g_array_unref(watches->words);
    g_array_unref(watches->addresses);
    g_array_unref(watches->variables);
    g_free(watches);
}

/* A debug port gives the lowest address of a word in its lowest bits. */
static uint64_t extract(const Variable *variable, const GArray *words)
{
    const Scalar *scalar = variable->scalar;
    uint8_t bytes[sizeof(uint64_t)];
    for (unsigned i = 0, at = scalar->address % WORD; i < scalar->size; i++, at++)
        bytes[i] =
            g_array_index(words, uint32_t, variable->first_word + at / WORD) >> 8 * (at % WORD);
    return load_uint(bytes, scalar->size, scalar->endian) >> scalar->shift &
           UINT64_MAX >> (64 - scalar->bits);
}

static WatchKind kind_of(const Scalar *scalar)
{
    if (scalar->kind == SCALAR_FLOAT)
        return WATCH_FLOAT;
    return scalar->is_signed ? WATCH_SIGNED : WATCH_UNSIGNED;
}

void watches_complete(Watches *watches, const Burst *burst, const Accounting *accounting)
{
    const GArray *words = burst->outcome.values->len > 0 ? burst->outcome.values : watches->words;
    if (words->len < watches->addresses->len)
        return;
    unsigned breaks = accounting->breaks + watches->target->resets;
    bool follows_on = watches->has_reading && watches->breaks == breaks;
    for (unsigned i = 0; i < watches->variables->len; i++) {
        const Variable *variable = &g_array_index(watches->variables, Variable, i);
        feed_send(
            accounting->feed,
            (Event){EVENT_VALUE, accounting->core,
                    .value = {variable->name, kind_of(variable->scalar), variable->scalar->bits,
                              extract(variable, words), accounting->booked,
                              follows_on ? accounting->ran - watches->ran : WATCH_RESTART}});
    }
    g_array_set_size(watches->words, 0);
    watches->has_reading = true;
    watches->ran = accounting->ran;
    watches->breaks = breaks;
}
