/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/frames.h"

#include "report/exception_name.h"
#include "report/report.h"
#include "symbol/image.h"

#include <inttypes.h>

#define NAME_CHUNK_SIZE 4096

static guint routine_hash(const void *data)
{
    const Routine *routine = data;
    return g_str_hash(routine->name) ^ (routine->home ? g_str_hash(routine->home) : 0);
}

static gboolean routine_equal(const void *left, const void *right)
{
    const Routine *a = left, *b = right;
    return g_str_equal(a->name, b->name) && g_strcmp0(a->home, b->home) == 0;
}

Namer *namer_new(const Profile *profile, Symbols *symbols)
{
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){
        .profile = profile,
        .symbols = symbols,
        .routines = g_ptr_array_new_with_free_func(g_free),
        .routine_set = g_hash_table_new(routine_hash, routine_equal),
        .names = g_string_chunk_new(NAME_CHUNK_SIZE),
        .steps = g_array_new(false, false, sizeof(Step)),
    };
    return namer;
}

void namer_free(Namer *namer)
{
    g_array_unref(namer->steps);
    g_string_chunk_free(namer->names);
    g_hash_table_unref(namer->routine_set);
    g_ptr_array_unref(namer->routines);
    g_free(namer);
}

static void add_frame(Namer *namer, const Frame *frame, uint64_t address)
{
    Routine wanted = {frame->function, frame->home, namer->routines->len};
    Routine *routine = g_hash_table_lookup(namer->routine_set, &wanted);
    if (!routine) {
        routine = g_memdup2(&wanted, sizeof wanted);
        routine->name = g_string_chunk_insert(namer->names, wanted.name);
        g_ptr_array_add(namer->routines, routine);
        g_hash_table_add(namer->routine_set, routine);
    }
    Step step = {routine, frame->file, frame->line, address};
    g_array_append_val(namer->steps, step);
}

G_GNUC_PRINTF(3, 4) static void add_name(Namer *namer, uint64_t address, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_frame(namer, &(Frame){.function = name}, address);
}

static void add_address(Namer *namer, uint64_t address)
{
    Frames frames = symbols_frames(namer->symbols, address);
    if (symbols_empty(namer->symbols))
        add_name(namer, address, "0x%08" PRIx64, address);
    else if (frames.count == 0)
        add_name(namer, address, "%s", symbols_region(namer->symbols, address));
    for (unsigned i = frames.count; i > 0; i--)
        add_frame(namer, &frames.frame[i - 1], address);
}

static void add_context(Namer *namer, const SampleKey *key)
{
    if (namer->profile->cores->len > 1)
        add_name(namer, 0, "[core %s]", profile_core(namer->profile, key->core)->name);
    if (g_strcmp0(key->task, TASK_INTERRUPTS) == 0)
        add_name(namer, 0, TASK_INTERRUPTS);
    else if (key->task)
        add_name(namer, 0, "[task %s]", key->task);
    if (key->exception > 0) {
        g_autofree char *name = exception_name(key, namer->symbols);
        add_name(namer, 0, "[%s]", name);
    }
    if (key->cut || key->stackless)
        add_name(namer, 0, ROW_UNKNOWN_CALLERS);
}

const GArray *namer_stack(Namer *namer, const SampleKey *key)
{
    g_array_set_size(namer->steps, 0);
    add_context(namer, key);
    for (unsigned level = key->depth; level > 0; level--)
        add_address(namer, key->stack[level - 1]);
    if (key->depth == 0 || key->kind != SAMPLE_BUSY)
        add_name(namer, 0, "%s", name_without_address(key->kind));
    return namer->steps;
}

const GArray *namer_address(Namer *namer, uint64_t address)
{
    g_array_set_size(namer->steps, 0);
    add_address(namer, address);
    return namer->steps;
}

const char *first_elf(const Symbols *symbols)
{
    const GPtrArray *images = symbols_images(symbols);
    return images->len > 0 ? ((const Image *)g_ptr_array_index(images, 0))->path : NULL;
}
