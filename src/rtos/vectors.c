/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/vectors.h"

#include "symbol/thumb_calls.h"
#include "symbol/variables.h"
#include "target/type.h"

#define ENTRY_SIZE 4
#define THUMB_BIT 1u

/* Firmware can move its table, or change an entry. */
#define READ_AGAIN_AFTER SECOND

/* Some chips give a debugger zeros while they sleep, and those are no valid entry. */
#define TRIES 32

/* Zephyr leads its interrupts through one function, which finds their handlers in a table. */
#define FIRST_IRQ 16
#define ZEPHYR_DISPATCHER "_isr_wrapper"
#define ZEPHYR_ENTRY "_sw_isr_table[%u].isr"

typedef struct {
    uint64_t handler;
    Nanoseconds expiry;
} Vector;

struct Vectors {
    Target *target;
    const Symbols *symbols;
    GArray *vectors;    /* Vector, by exception */
    GHashTable *calls;  /* Image to ThumbCalls */
    GHashTable *owners; /* Function to exception; 0 where several share a handler */
};

Vectors *vectors_new(Target *target, const Symbols *symbols)
{
    Vectors *vectors = g_new(Vectors, 1);
    *vectors = (Vectors){
        .target = target,
        .symbols = symbols,
        .vectors = g_array_new(false, true, sizeof(Vector)),
        .calls = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)thumb_calls_free),
        .owners = g_hash_table_new(NULL, NULL),
    };
    return vectors;
}

void vectors_free(Vectors *vectors)
{
    g_hash_table_unref(vectors->owners);
    g_hash_table_unref(vectors->calls);
    g_array_unref(vectors->vectors);
    g_free(vectors);
}

static bool read_entry(Target *target, uint64_t entry, uint64_t *handler)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < TRIES && value == 0; i++) {
        uint8_t bytes[ENTRY_SIZE];
        if (target_may_be_device(target, entry) ||
            !target_read_memory(target, entry, ENTRY_SIZE, bytes, sizeof bytes, NULL))
            return false;
        value = load_uint(bytes, sizeof bytes, target->endian);
    }
    *handler = value & ~(uint64_t)THUMB_BIT;
    return value & THUMB_BIT;
}

/* Where the function at `handler` finds the real one; 0 if it is that itself. */
static uint64_t dispatchers_entry(const Vectors *vectors, unsigned exception, uint64_t handler)
{
    const Function *function = symbols_function(vectors->symbols, handler);
    if (exception < FIRST_IRQ || !function || !g_str_equal(function->symbol, ZEPHYR_DISPATCHER))
        return 0;
    g_autofree char *path = g_strdup_printf(ZEPHYR_ENTRY, exception - FIRST_IRQ);
    Datum entry;
    return image_find_datum(symbols_image(vectors->symbols, handler), path, &entry, NULL)
               ? entry.address
               : 0;
}

static bool read_handler(const Vectors *vectors, unsigned exception, uint64_t *handler)
{
    Target *target = vectors->target;
    uint8_t table[ENTRY_SIZE];
    if (!target_read_memory(target, target->type->exceptions->table_register, ENTRY_SIZE, table,
                            sizeof table, NULL) ||
        !read_entry(target, load_le(table, sizeof table) + (uint64_t)exception * ENTRY_SIZE,
                    handler))
        return false;
    uint64_t entry = dispatchers_entry(vectors, exception, *handler);
    return !entry || read_entry(target, entry, handler);
}

static void claim_code(Vectors *vectors, unsigned exception, uint64_t handler)
{
    Image *image = symbols_image(vectors->symbols, handler);
    const Function *root = image ? image_function(image, handler) : NULL;
    if (!root)
        return;
    if (!g_hash_table_contains(vectors->calls, image))
        g_hash_table_insert(vectors->calls, image, thumb_calls_new(image));
    g_autoptr(GPtrArray) code =
        thumb_calls_only_under(g_hash_table_lookup(vectors->calls, image), root);
    for (unsigned i = 0; i < code->len; i++) {
        bool shared = g_hash_table_contains(vectors->owners, code->pdata[i]) &&
                      vectors_owner(vectors, code->pdata[i]) != exception;
        g_hash_table_insert(vectors->owners, code->pdata[i],
                            GUINT_TO_POINTER(shared ? 0 : exception));
    }
}

uint64_t vectors_handler(Vectors *vectors, unsigned exception)
{
    if (exception == 0)
        return 0;
    g_array_set_size(vectors->vectors, MAX(vectors->vectors->len, exception + 1));
    Vector *vector = &g_array_index(vectors->vectors, Vector, exception);
    if (clock_now() < vector->expiry)
        return vector->handler;

    uint64_t handler;
    if (read_handler(vectors, exception, &handler) && handler != vector->handler) {
        vector->handler = handler;
        claim_code(vectors, exception, handler);
    }
    vector->expiry = clock_now() + READ_AGAIN_AFTER;
    return vector->handler;
}

unsigned vectors_owner(const Vectors *vectors, const Function *function)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(vectors->owners, function));
}
