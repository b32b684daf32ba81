/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The core stays halted for every round trip, and for every word. So this learns which registers
 * the unwinder asks for, and how much of the stack it goes on to read from each address, and
 * fetches just that, at once. Nothing is remembered of the values.
 */
#include "capture/annotate/stacks.h"

#include "rtos/known_memory.h"
#include "target/type.h"
#include "unwind/unwind.h"

#include <inttypes.h>

/* About as many bytes as the link carries in the time of a round trip. */
#define READ_AHEAD 128

/* A register comes with the halt if this share of the recent samples needed it. */
#define WORTHWHILE_DEMAND 0.15
#define RECENT_SAMPLES 32

typedef struct {
    uint64_t first; /* the address at which a walk came to it; first, for g_int64_hash() */
    uint64_t start, end;
} Stretch;

/* What has been fetched during one halt. */
typedef struct {
    uint64_t values[UNWIND_REGISTERS];
    bool fetched[UNWIND_REGISTERS], needed[UNWIND_REGISTERS];
    Stretch *stretch; /* that the walk is in */
    uint64_t window_start, window_end;
    uint8_t window[RAM_PAGE];
    GError *failure; /* of the link, and not of the stack */
} Halt;

typedef struct {
    HaltHook hook;
    Prefetch *prefetch;
    Target *target;
    KnownMemory memory;
    bool told_of_unknown_memory;
    Unwinder *unwinder;
    const Register *registers[UNWIND_REGISTERS]; /* NULL where the core has none */
    double demand[UNWIND_REGISTERS];
    unsigned prefetched_numbers[MOST_PREFETCHED_REGISTERS];
    GHashTable *stretches; /* a set of Stretch */
    Halt halt;
} Stacks;

/* A refusal only cuts the stack. */
static bool note_failure(Halt *halt, GError *failure)
{
    if (halt->failure || error_is(failure, ERROR_FAULT) || error_is(failure, ERROR_INVALID) ||
        error_is(failure, ERROR_UNSUPPORTED))
        g_error_free(failure);
    else
        halt->failure = failure;
    return false;
}

static bool read_register(void *context, unsigned number, uint64_t *value)
{
    Stacks *stacks = context;
    Halt *halt = &stacks->halt;
    Target *target = stacks->target;
    const Register *reg = stacks->registers[number];
    GError *failure = NULL;
    if (!reg || halt->failure)
        return false;
    if (!halt->fetched[number] &&
        !target->type->read_register(target, reg, &halt->values[number], &failure))
        return note_failure(halt, failure);
    halt->fetched[number] = halt->needed[number] = true;
    *value = halt->values[number];
    return true;
}

static bool may_hold_a_stack(Stacks *stacks, uint64_t address)
{
    if (known_memory_has(&stacks->memory, address))
        return true;
    if (!stacks->told_of_unknown_memory)
        g_warning("[%s] a stack leads to 0x%08" PRIx64 ", which is not known to be memory, and is "
                  "cut there; if it is memory, say so with -stack-memory",
                  stacks->target->name, address);
    stacks->told_of_unknown_memory = true;
    return false;
}

static bool fetch_window(Stacks *stacks, uint64_t start, uint64_t end)
{
    Halt *halt = &stacks->halt;
    Target *target = stacks->target;
    GError *failure = NULL;
    halt->window_start = halt->window_end = start;
    if (halt->failure || end <= start || !may_hold_a_stack(stacks, start) ||
        !may_hold_a_stack(stacks, end - 1))
        return false;
    if (!target->type->read_memory(target, start, target->address_size, halt->window, end - start,
                                   &failure))
        return note_failure(halt, failure);
    halt->window_end = end;
    return true;
}

static bool is_near(const Stretch *stretch, uint64_t start, uint64_t end)
{
    return stretch && start <= stretch->end + READ_AHEAD && end + READ_AHEAD >= stretch->start &&
           MAX(end, stretch->end) - MIN(start, stretch->start) <= RAM_PAGE;
}

static bool read_word(void *context, uint64_t address, uint64_t *value)
{
    Stacks *stacks = context;
    Halt *halt = &stacks->halt;
    unsigned size = stacks->target->address_size;
    uint64_t end = address + size;
    if (address % size != 0 || end < address)
        return false;

    if (!is_near(halt->stretch, address, end)) {
        halt->stretch = g_hash_table_lookup(stacks->stretches, &address);
        if (halt->stretch && !fetch_window(stacks, halt->stretch->start, halt->stretch->end))
            return false;
    }
    if ((address < halt->window_start || end > halt->window_end) &&
        !fetch_window(stacks, address, address + MIN(READ_AHEAD, RAM_PAGE - address % RAM_PAGE)))
        return false;
    *value = load_uint(halt->window + (address - halt->window_start), size, stacks->target->endian);

    if (!halt->stretch) {
        halt->stretch = g_memdup2(&(Stretch){address, address, end}, sizeof(Stretch));
        g_hash_table_add(stacks->stretches, halt->stretch);
    }
    halt->stretch->start = MIN(halt->stretch->start, address);
    halt->stretch->end = MAX(halt->stretch->end, end);
    return true;
}

static void choose_prefetch(Stacks *stacks)
{
    Prefetch *prefetch = stacks->prefetch;
    prefetch->count = 0;
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        double *demand = &stacks->demand[number];
        *demand += (stacks->halt.needed[number] - *demand) / RECENT_SAMPLES;
        if (*demand >= WORTHWHILE_DEMAND && prefetch->count < MOST_PREFETCHED_REGISTERS) {
            stacks->prefetched_numbers[prefetch->count] = number;
            prefetch->registers[prefetch->count++] = stacks->registers[number];
        }
    }
}

static bool add_stack(HaltHook *hook, const uint64_t *prefetched, Sample *sample, GError **error)
{
    Stacks *stacks = (Stacks *)hook;
    Halt *halt = &stacks->halt;
    *halt = (Halt){0};
    for (unsigned i = 0; prefetched && i < stacks->prefetch->count; i++) {
        halt->values[stacks->prefetched_numbers[i]] = prefetched[i];
        halt->fetched[stacks->prefetched_numbers[i]] = true;
    }
    uint64_t stack[DEEPEST_STACK];
    HaltedCore core = {read_register, read_word, stacks};
    unsigned depth = unwinder_walk(stacks->unwinder, &core, sample->pc, stack, &sample->cut);
    if (halt->failure) {
        g_propagate_error(error, halt->failure);
        return false;
    }
    sample->stack = g_memdup2(stack, depth * sizeof *stack);
    sample->depth = depth;
    choose_prefetch(stacks);
    return true;
}

HaltHook *stacks_open(Source *source, const Symbols *symbols, AddressRange memory, GError **error)
{
    Target *target = source->target;
    Unwinder *unwinder = unwinder_new(symbols, target->arch, error);
    if (!unwinder) {
        g_prefix_error(error, "cannot take the stacks of %s: ", target->name);
        return NULL;
    }
    Stacks *stacks = g_new(Stacks, 1);
    *stacks = (Stacks){
        .hook = {add_stack},
        .prefetch = &source->request.prefetch,
        .target = target,
        .memory = {target, symbols, memory},
        .unwinder = unwinder,
        .stretches = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        g_auto(GStrv) names = unwinder_register_names(unwinder, number);
        for (char **name = names; *name && !stacks->registers[number]; name++)
            stacks->registers[number] = target_find_register(target, *name);
    }
    g_ptr_array_add(source->request.halt_hooks, &stacks->hook);
    return &stacks->hook;
}

void stacks_free(HaltHook *hook)
{
    Stacks *stacks = (Stacks *)hook;
    g_hash_table_unref(stacks->stretches);
    unwinder_free(stacks->unwinder);
    g_free(stacks);
}
