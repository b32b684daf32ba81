/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/vectors.h"

#include "symbol/thumb_calls.h"
#include "symbol/variables.h"
#include "target/cortex_m/trustzone.h"

#define ENTRY_SIZE 4
#define THUMB_BIT 1u
#define THUMB_BRANCH_TO_SELF 0xE7FE

/* Firmware can move its table, or change an entry. */
#define READ_AGAIN_AFTER SECOND

/* Some chips give a debugger zeros while they sleep, and those are no valid entry. */
#define TRIES 32

/* Zephyr leads its interrupts through one function, which finds their handlers in a table. */
#define FIRST_IRQ 16
#define ZEPHYR_DISPATCHER "_isr_wrapper"
#define ZEPHYR_TABLE "_sw_isr_table"
#define ZEPHYR_ENTRY_SIZE 8
#define ZEPHYR_HANDLER_OFFSET 4

/* What the start-up code of Nordic, CMSIS, ST, Zephyr and IAR calls the vector table. */
static const char *const table_names[] = {"__isr_vector", "__Vectors", "g_pfnVectors",
                                          "_vector_table", "__vector_table"};

/* The vector table of an ELF file, which need not be the one in use. */
typedef struct {
    const Image *image;
    uint64_t address;
} OwnTable;

typedef struct {
    uint64_t handler;    /* 0 unless there is exactly one */
    uint64_t claimed[2]; /* the last found in each table */
    Nanoseconds expiry;
} Vector;

struct Vectors {
    Target *target;
    const Symbols *symbols;
    GArray *vectors;    /* Vector, by exception */
    GArray *own_tables; /* OwnTable */
    GHashTable *calls;  /* Image to ThumbCalls */
    GHashTable *owners; /* Function to exception; 0 where several share a handler */
};

static GArray *find_own_tables(const Symbols *symbols)
{
    GArray *tables = g_array_new(false, false, sizeof(OwnTable));
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++) {
        OwnTable table = {.image = images->pdata[i]};
        for (size_t n = 0; n < G_N_ELEMENTS(table_names); n++) {
            if (image_find_symbol(table.image, table_names[n], &table.address))
                g_array_append_val(tables, table);
        }
    }
    return tables;
}

Vectors *vectors_new(Target *target, const Symbols *symbols)
{
    Vectors *vectors = g_new(Vectors, 1);
    *vectors = (Vectors){
        .target = target,
        .symbols = symbols,
        .vectors = g_array_new(false, true, sizeof(Vector)),
        .own_tables = find_own_tables(symbols),
        .calls = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)thumb_calls_free),
        .owners = g_hash_table_new(NULL, NULL),
    };
    return vectors;
}

void vectors_free(Vectors *vectors)
{
    g_hash_table_unref(vectors->owners);
    g_hash_table_unref(vectors->calls);
    g_array_unref(vectors->own_tables);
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

/* The address of Zephyr's entry for an interrupt. */
static bool find_zephyr_entry(const Image *image, unsigned irq, uint64_t *address)
{
    g_autofree char *path = g_strdup_printf(ZEPHYR_TABLE "[%u].isr", irq);
    Datum entry;
    if (image_find_datum(image, path, &entry, NULL)) {
        *address = entry.address;
        return true;
    }
    /* With CONFIG_ISR_TABLES_LOCAL_DECLARATION only the linker knows the table. */
    if (!image_find_symbol(image, ZEPHYR_TABLE, address))
        return false;
    *address += (uint64_t)irq * ZEPHYR_ENTRY_SIZE + ZEPHYR_HANDLER_OFFSET;
    return true;
}

static bool follow_dispatcher(const Vectors *vectors, unsigned exception, uint64_t *handler)
{
    const Function *function = symbols_function(vectors->symbols, *handler);
    uint64_t entry;
    if (exception < FIRST_IRQ || !function || !g_str_equal(function->symbol, ZEPHYR_DISPATCHER) ||
        !find_zephyr_entry(symbols_image(vectors->symbols, *handler), exception - FIRST_IRQ,
                           &entry))
        return true;
    return read_entry(vectors->target, entry, handler);
}

static bool read_vector(const Vectors *vectors, uint64_t table, unsigned exception,
                        uint64_t *handler)
{
    return read_entry(vectors->target, table + (uint64_t)exception * ENTRY_SIZE, handler);
}

/* Start-up code fills unused vectors with a branch to itself. */
static bool is_real_handler(const Image *image, uint64_t handler)
{
    const uint8_t *code = image_code(image, handler, 2);
    return code && load_le(code, 2) != THUMB_BRANCH_TO_SELF;
}

/*
 * Under a Nordic SoftDevice, or a bootloader on a core without VTOR, the table in use is not the
 * firmware's. Its handlers pass on to the firmware's table whatever they do not serve themselves.
 */
static void follow_forwarding(const Vectors *vectors, unsigned exception, uint64_t *handler)
{
    if (symbols_image(vectors->symbols, *handler))
        return;
    for (unsigned i = 0; i < vectors->own_tables->len; i++) {
        const OwnTable *table = &g_array_index(vectors->own_tables, OwnTable, i);
        uint64_t own;
        if (read_vector(vectors, table->address, exception, &own) &&
            is_real_handler(table->image, own)) {
            *handler = own;
            return;
        }
    }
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

/* With TrustZone, an exception such as PendSV has a handler in each state, and neither names it. */
static void update_vector(Vectors *vectors, unsigned exception, Vector *vector)
{
    VectorTables tables;
    if (!cortex_m_find_vector_tables(vectors->target, exception, &tables, NULL))
        return;
    uint64_t handlers[G_N_ELEMENTS(tables.addresses)];
    unsigned count = 0;
    for (unsigned i = 0; i < tables.count; i++) {
        uint64_t handler;
        if (!read_vector(vectors, tables.addresses[i], exception, &handler))
            continue;
        if (tables.count == 1)
            follow_forwarding(vectors, exception, &handler);
        if (!follow_dispatcher(vectors, exception, &handler))
            continue;
        if (handler != vector->claimed[i])
            claim_code(vectors, exception, handler);
        handlers[count++] = vector->claimed[i] = handler;
    }
    if (count > 0)
        vector->handler = tables.incomplete || handlers[0] != handlers[count - 1] ? 0 : handlers[0];
}

uint64_t vectors_handler(Vectors *vectors, unsigned exception)
{
    if (exception == 0)
        return 0;
    g_array_set_size(vectors->vectors, MAX(vectors->vectors->len, exception + 1));
    Vector *vector = &g_array_index(vectors->vectors, Vector, exception);
    if (clock_now() < vector->expiry)
        return vector->handler;

    update_vector(vectors, exception, vector);
    vector->expiry = clock_now() + READ_AGAIN_AFTER;
    return vector->handler;
}

unsigned vectors_owner(const Vectors *vectors, const Function *function)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(vectors->owners, function));
}
