/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/view.h"

#include "report/calls.h"
#include "report/exception_name.h"

#include <inttypes.h>

#define ROW_NO_SOURCE "[no source file]"
#define ROW_NOT_MEASURED "[not measured]"

const char *lookup_printf(Lookup *lookup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(lookup->strings, text);
}

const char *file_basename(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\')
            name = path + 1;
    return name;
}

static void add_place(Lookup *lookup, Place place)
{
    g_array_append_val(lookup->places, place);
}

void locate_region(Lookup *lookup, uint64_t address)
{
    add_place(lookup, (Place){.name = symbols_region(lookup->symbols, address)});
}

/* Adds a place for each frame at the address, or else one for its region. */
static void locate_frames(Lookup *lookup, uint64_t address, Frames frames,
                          Place (*describe)(Lookup *, const Frame *, const char *inlined_in))
{
    if (frames.count == 0)
        locate_region(lookup, address);
    for (unsigned i = 0; i < frames.count; i++) {
        const Frame *host = &frames.frame[frames.count - 1], *frame = &frames.frame[i];
        add_place(lookup, describe(lookup, frame, frame == host ? NULL : host->function));
    }
}

static Place describe_function(G_GNUC_UNUSED Lookup *lookup, const Frame *frame,
                               const char *inlined_in)
{
    return (Place){.name = frame->function, .file = frame->home, .inlined_in = inlined_in};
}

static bool in_profiling_hook(Frames frames)
{
    return frames.count > 0 && is_profiling_hook(frames.frame[frames.count - 1].function);
}

static void locate_function(Lookup *lookup, uint64_t address)
{
    Frames frames = symbols_frames_without_lines(lookup->symbols, address);
    if (in_profiling_hook(frames))
        add_place(lookup, (Place){.name = ROW_OVERHEAD});
    else
        locate_frames(lookup, address, frames, describe_function);
}

/* As the linker sees it: inlined code counts for its host. */
static void locate_symbol(Lookup *lookup, uint64_t address)
{
    Frames frames = symbols_frames_without_lines(lookup->symbols, address);
    if (frames.count == 0)
        locate_region(lookup, address);
    else
        add_place(lookup, describe_function(lookup, &frames.frame[frames.count - 1], NULL));
}

static Place describe_line(Lookup *lookup, const Frame *frame, const char *inlined_in)
{
    Place place = {.function = frame->function, .file = frame->file, .inlined_in = inlined_in};
    if (frame->file && frame->line) {
        place.name = lookup_printf(lookup, "%s:%u", file_basename(frame->file), frame->line);
        place.line = frame->line;
    } else {
        place.name = lookup_printf(lookup, "[no line in %s]", frame->function);
    }
    return place;
}

static void locate_line(Lookup *lookup, uint64_t address)
{
    locate_frames(lookup, address, symbols_frames(lookup->symbols, address), describe_line);
}

static Place describe_file(G_GNUC_UNUSED Lookup *lookup, const Frame *frame,
                           G_GNUC_UNUSED const char *inlined_in)
{
    const char *file = frame->file ? frame->file : frame->home;
    return (Place){.name = file ? file_basename(file) : ROW_NO_SOURCE, .file = file};
}

static void locate_file(Lookup *lookup, uint64_t address)
{
    locate_frames(lookup, address, symbols_frames(lookup->symbols, address), describe_file);
}

static void locate_address(Lookup *lookup, uint64_t address)
{
    Place place = {
        .name = lookup_printf(lookup, "0x%08" PRIx64, address),
        .has_address = true,
        .address = address,
    };
    Frames frames = symbols_frames(lookup->symbols, address);
    if (frames.count > 0) {
        place.function = frames.frame->function;
        place.inlined_in = frames.count > 1 ? frames.frame[frames.count - 1].function : NULL;
        place.file = frames.frame->file;
        place.line = frames.frame->line;
    }
    add_place(lookup, place);
}

const char *task_row_name(const SampleKey *key)
{
    return in_interrupt(key->task, key->exception) ? TASK_INTERRUPTS : key->task;
}

static const char *locate_task(G_GNUC_UNUSED Lookup *lookup, const SampleKey *key)
{
    if (key->kind == SAMPLE_UNSAMPLED)
        return ROW_UNSAMPLED;
    return task_row_name(key) ?: ROW_NOT_MEASURED;
}

static const char *locate_exception(Lookup *lookup, const SampleKey *key)
{
    if (key->kind == SAMPLE_UNSAMPLED)
        return ROW_UNSAMPLED;
    if (key->exception < 0)
        return ROW_NOT_MEASURED;
    g_autofree char *name = exception_name(key, lookup->symbols);
    return lookup_printf(lookup, "%s", name);
}

static const char *locate_core(Lookup *lookup, const SampleKey *key)
{
    return profile_core(lookup->profile, key->core)->name;
}

static bool need_names(Lookup *lookup, GError **error)
{
    return !symbols_empty(lookup->symbols) ||
           fail(error, ERROR_INVALID, "this view needs the firmware's ELF file");
}

static const View views[] = {
    {"function", "Function", .has_totals = true, .shows_calls = true,
     .locate_address = locate_function},
    {"symbol", "Symbol", .has_totals = true, .shows_calls = true, .locate_address = locate_symbol},
    {"line", "Line", .has_totals = true, .prepare = need_names, .locate_address = locate_line},
    {"address", "Address", .locate_address = locate_address},
    {"block", "Block", .shows_cycles = true, .prepare = prepare_blocks,
     .locate_address = locate_block},
    {"file", "File", .has_totals = true, .prepare = need_names, .locate_address = locate_file},
    {"graph", "Function", .has_totals = true, .has_calls = true, .locate_address = locate_function},
    {"task", "Task", .locate_sample = locate_task},
    {"exception", "Exception", .locate_sample = locate_exception},
    {"core", "Core", .locate_sample = locate_core},
};

GStrv view_names(void)
{
    GStrv names = g_new0(char *, G_N_ELEMENTS(views) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        names[i] = g_strdup(views[i].name);
    return names;
}

const View *view_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        if (g_str_equal(views[i].name, name))
            return &views[i];

    g_auto(GStrv) names = view_names();
    g_autofree char *list = g_strjoinv(", ", names);
    error_set(error, ERROR_INVALID, "unknown view '%s': choose from %s", name, list);
    return NULL;
}

bool check_view_name(const char *view, GError **error)
{
    return view_find(view, error) != NULL;
}
