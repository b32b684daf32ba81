/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/tasks.h"

#include "profile/profile.h"
#include "symbol/sorted.h"
#include "target/type.h"

#include <inttypes.h>
#include <string.h>

#define NO_TASK "(none)"
#define UNKNOWN_TASK "(unknown)"

#define WORD 4
#define LONGEST_NAME 32
#define LONGEST_SERIAL 8

/* A greater count is a mark, as ThreadX leaves there until it has started. */
#define DEEPEST_NESTING 255

/* A pointer that holds junk must not slow the capture down, or fill the host's memory. */
#define MOST_BLOCKS_A_BURST 64
#define MOST_BLOCKS_WATCHED 8
#define FORGET_AFTER (10 * SECOND)

/* A member of a control block, and the whole words that hold it. */
typedef struct {
    uint64_t start; /* of the first word */
    unsigned skipped, size, words;
} Span;

/* What tells the tasks in a block apart: the words of its name, and then those of its serial. */
typedef struct {
    uint32_t words[(LONGEST_NAME + LONGEST_SERIAL) / WORD + 2];
} Identity;

typedef struct {
    uint64_t address; /* first, for g_int64_hash() */
    Nanoseconds last_seen;
    Nanoseconds watch_until;
    bool readable;
    Identity identity;
    const Task *owner; /* that the identity stands for; NULL until one has been read */

    /* For the present burst. */
    bool checked, changed;
    unsigned position; /* of its identity in a reading; 0 unless it is watched */
} Block;

struct Tasks {
    Target *target;
    const Rtos *rtos;
    KnownMemory memory;
    bool told_of_unknown_memory;
    Span current, name, serial, nesting;
    GArray *variables;   /* DataSymbol */
    GHashTable *blocks;  /* a set of Block */
    GHashTable *by_name; /* Task */
    unsigned blocks_checked;
    bool ram_reads_zero; /* in sleep, to judge by a pointer that has read as 0 */
};

static Span span_of(const Datum *datum, unsigned longest)
{
    unsigned skipped = datum->address % WORD, size = MIN(datum->size, longest);
    return (Span){datum->address - skipped, skipped, size,
                  size ? (skipped + size + WORD - 1) / WORD : 0};
}

/* `words` are the span's, as a debug port gives them: the lowest address in the lowest bits. */
static void unpack(const Span *span, const uint32_t *words, uint8_t *bytes)
{
    for (unsigned i = 0, at = span->skipped; i < span->size; i++, at++)
        bytes[i] = (uint8_t)(words[at / WORD] >> 8 * (at % WORD));
}

static uint64_t unpack_pointer(const Tasks *tasks, const Span *span, const uint32_t *words)
{
    uint8_t bytes[sizeof(uint64_t)] = {0};
    unpack(span, words, bytes);
    return load_uint(bytes, span->size, tasks->target->endian);
}

/* A name may also be a constant, in a section that is no RAM and starts or ends in mid-word. */
static bool is_safe_word(const Tasks *tasks, uint64_t address)
{
    const Image *image = tasks->rtos->image;
    return known_memory_has(&tasks->memory, address) ||
           (!tasks->target->type->is_memory &&
            (image_allocates(image, address) || image_allocates(image, address + WORD - 1)));
}

static bool is_safe(const Tasks *tasks, uint64_t address, unsigned size)
{
    return is_safe_word(tasks, address) && is_safe_word(tasks, address + size - WORD);
}

static bool read_span(const Tasks *tasks, uint64_t base, const Span *span, uint32_t *words)
{
    uint64_t address = base + span->start;
    unsigned size = span->words * WORD;
    if (size > 0 && !(is_safe(tasks, address, size) &&
                      target_read_memory(tasks->target, address, WORD, words, size, NULL)))
        return false;
    for (unsigned i = 0; i < span->words; i++)
        words[i] = GUINT32_FROM_LE(words[i]);
    return true;
}

static const Task *task_named(Tasks *tasks, const char *name)
{
    Task *task = g_hash_table_lookup(tasks->by_name, name);
    if (!task) {
        size_t size = strlen(name) + 1;
        task = g_malloc(sizeof *task + size);
        task->idle = g_str_equal(name, TASK_SCHEDULER_WAITS) ||
                     (tasks->rtos->idle && g_regex_match(tasks->rtos->idle, name, 0, NULL));
        memcpy(task->name, name, size);
        g_hash_table_insert(tasks->by_name, task->name, task);
    }
    return task;
}

/* For a task without a name: the variable that is its control block, or else the address. */
static char *describe_block(const Tasks *tasks, uint64_t address)
{
    const DataSymbol *variable = LAST_AT_OR_BELOW(tasks->variables, DataSymbol, address);
    if (!variable || address - variable->address >= variable->size)
        return g_strdup_printf("0x%08" PRIx64, address);
    if (address == variable->address)
        return g_strdup(variable->name);
    return g_strdup_printf("%s+%" PRIu64, variable->name, address - variable->address);
}

/* A word at a time, since the string may end where memory does. */
static void read_string(const Tasks *tasks, uint64_t address, char *text)
{
    for (unsigned length = 0; length < LONGEST_NAME && !memchr(text, '\0', length);) {
        Datum rest = {address + length, .size = WORD - (address + length) % WORD};
        Span span = span_of(&rest, LONGEST_NAME - length);
        uint32_t word;
        if (!read_span(tasks, 0, &span, &word))
            return;
        unpack(&span, &word, (uint8_t *)text + length);
        length += span.size;
    }
}

static const Task *identify(Tasks *tasks, uint64_t address, const Identity *identity)
{
    char name[LONGEST_NAME + 1] = "";
    uint64_t string = 0;
    if (tasks->rtos->task_name.kind == DATUM_POINTER)
        string = unpack_pointer(tasks, &tasks->name, identity->words);
    else
        unpack(&tasks->name, identity->words, (uint8_t *)name);
    if (string)
        read_string(tasks, string, name);
    if (*name)
        return task_named(tasks, name);
    g_autofree char *description = describe_block(tasks, address);
    return task_named(tasks, description);
}

static bool may_hold_a_task(Tasks *tasks, uint64_t address)
{
    if (is_safe_word(tasks, address))
        return true;
    if (!tasks->told_of_unknown_memory)
        g_warning("[%s] the current task is at 0x%08" PRIx64
                  ", which is not known to be memory, and "
                  "counts as " UNKNOWN_TASK "; if it is memory, say so with -stack-memory",
                  tasks->target->name, address);
    tasks->told_of_unknown_memory = true;
    return false;
}

static bool read_identity(Tasks *tasks, uint64_t address, Identity *identity)
{
    return address % WORD == 0 && may_hold_a_task(tasks, address) &&
           read_span(tasks, address, &tasks->name, identity->words) &&
           read_span(tasks, address, &tasks->serial, identity->words + tasks->name.words);
}

static bool identity_differs(const Tasks *tasks, const Block *block, const Identity *identity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(identity->words); i++) {
        if (identity->words[i] != block->identity.words[i] &&
            (identity->words[i] || !tasks->ram_reads_zero))
            return true;
    }
    return false;
}

/*
 * Returns whether the block now belongs to another task than before. `awake` says that the core
 * cannot have slept during the read, so that zeros are real.
 */
static bool update(Tasks *tasks, Block *block, const Identity *identity, bool awake)
{
    bool known = block->owner;
    if (!identity_differs(tasks, block, identity) && (known || !awake))
        return false;
    block->identity = *identity;
    block->owner = identify(tasks, block->address, identity);
    if (known)
        block->watch_until = clock_now() + FORGET_AFTER;
    return known;
}

/* Reads a block's identity, once a burst. NULL after MOST_BLOCKS_A_BURST blocks. */
static Block *check_block(Tasks *tasks, uint64_t address)
{
    Block *block = g_hash_table_lookup(tasks->blocks, &address);
    if (block && block->checked)
        return block;
    if (++tasks->blocks_checked > MOST_BLOCKS_A_BURST)
        return NULL;
    if (!block) {
        block = g_memdup2(&(Block){.address = address}, sizeof *block);
        g_hash_table_add(tasks->blocks, block);
    }
    block->checked = true;
    block->last_seen = clock_now();
    if (!block->position) {
        Identity identity = {0};
        block->readable = read_identity(tasks, address, &identity);
        bool awake = !tasks->ram_reads_zero || tasks->name.words == 0;
        block->changed = block->readable && update(tasks, block, &identity, awake);
    }
    return block;
}

const Task *tasks_interpret(Tasks *tasks, const uint32_t *reading, const uint32_t *previous)
{
    uint64_t address = unpack_pointer(tasks, &tasks->current, reading);
    tasks->ram_reads_zero |= address == 0;
    if (address == 0)
        return task_named(tasks, NO_TASK);
    Block *block = check_block(tasks, address);
    /* If the block was reused during this burst, it is unknown which samples came before that. */
    if (!block || !block->readable || block->changed)
        return task_named(tasks, UNKNOWN_TASK);
    if (block->position) {
        /*
         * The identity is read after the pointer, when the task may already be gone. If the task
         * was running at the previous reading too, that reading's identity is certain to be its
         * own.
         */
        bool ran_before = previous && unpack_pointer(tasks, &tasks->current, previous) == address;
        Identity identity = {0};
        memcpy(identity.words, (ran_before ? previous : reading) + block->position,
               (size_t)(tasks->name.words + tasks->serial.words) * WORD);
        update(tasks, block, &identity, ran_before);
    }
    return block->owner ? block->owner : task_named(tasks, UNKNOWN_TASK);
}

const Task *tasks_in_interrupt(Tasks *tasks)
{
    return task_named(tasks, TASK_INTERRUPTS);
}

const Task *tasks_scheduler_waits(Tasks *tasks)
{
    return task_named(tasks, TASK_SCHEDULER_WAITS);
}

bool task_is_none(const Task *task)
{
    return g_str_equal(task->name, NO_TASK);
}

/* Gives 0 for an empty span. */
static bool read_number(const Tasks *tasks, const Span *span, uint64_t *number)
{
    uint32_t words[sizeof(uint64_t) / WORD + 1] = {0};
    bool read = read_span(tasks, 0, span, words);
    *number = unpack_pointer(tasks, span, words);
    return read;
}

const Task *tasks_read_current(Tasks *tasks)
{
    /* A Cortex-M has a register for its exception, and its kernels need not count them. */
    bool counts = tasks->target->arch != &arch_cortex_m;
    uint64_t address, nesting = 0;
    if (!read_number(tasks, &tasks->current, &address) ||
        (counts && !read_number(tasks, &tasks->nesting, &nesting)))
        return task_named(tasks, UNKNOWN_TASK);
    if (nesting > 0 && nesting <= DEEPEST_NESTING)
        return tasks_in_interrupt(tasks);
    if (address == 0 && nesting == 0 && counts && tasks->rtos->no_idle_task)
        return tasks_scheduler_waits(tasks);
    Identity identity = {0};
    if (address == 0 || !read_identity(tasks, address, &identity))
        return task_named(tasks, address ? UNKNOWN_TASK : NO_TASK);
    return identify(tasks, address, &identity);
}

static void list_span(GArray *addresses, uint64_t base, const Span *span)
{
    for (unsigned i = 0; i < span->words; i++)
        g_array_append_vals(addresses, &(uint64_t){base + span->start + (uint64_t)i * WORD}, 1);
}

void tasks_list_pointer(const Tasks *tasks, GArray *addresses)
{
    list_span(addresses, 0, &tasks->current);
}

void tasks_list_blocks(Tasks *tasks, GArray *addresses)
{
    unsigned watched = 0;
    tasks->blocks_checked = 0;

    Nanoseconds now = clock_now();
    GHashTableIter blocks;
    g_hash_table_iter_init(&blocks, tasks->blocks);
    for (Block *block; g_hash_table_iter_next(&blocks, (void **)&block, NULL);) {
        block->checked = block->changed = false;
        block->position = 0;
        if (!block->readable || now - block->last_seen > FORGET_AFTER) {
            g_hash_table_iter_remove(&blocks);
        } else if ((!block->owner || now < block->watch_until) && watched++ < MOST_BLOCKS_WATCHED) {
            block->position = addresses->len;
            list_span(addresses, block->address, &tasks->name);
            list_span(addresses, block->address, &tasks->serial);
        }
    }
}

Tasks *tasks_new(Target *target, const Rtos *rtos, KnownMemory memory, GError **error)
{
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){
        .target = target,
        .rtos = rtos,
        .memory = memory,
        .current = span_of(&rtos->current, sizeof(uint64_t)),
        .name = span_of(&rtos->task_name,
                        rtos->task_name.kind == DATUM_POINTER ? sizeof(uint64_t) : LONGEST_NAME),
        .serial = span_of(&rtos->serial, LONGEST_SERIAL),
        .nesting = span_of(&rtos->nesting, sizeof(uint64_t)),
        .variables = image_data_symbols(rtos->image),
        .blocks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    if (is_safe(tasks, tasks->current.start, tasks->current.words * WORD))
        return tasks;
    error_set(error, ERROR_INVALID,
              "the pointer to the current task is at 0x%08" PRIx64 ", where peripherals may be",
              rtos->current.address);
    tasks_free(tasks);
    return NULL;
}

void tasks_free(Tasks *tasks)
{
    g_hash_table_unref(tasks->by_name);
    g_hash_table_unref(tasks->blocks);
    g_array_unref(tasks->variables);
    g_free(tasks);
}
