/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/symbols.h"

#include "base/number.h"
#include "symbol/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Memories start at multiples of this, so a boot ROM gets a row or two of its own. */
#define REGION_SIZE UINT64_C(0x10000)

/* Nobody reads more, and a file may have any number. */
#define MOST_WARNINGS 16

typedef struct {
    uint64_t address; /* first, for g_int64_hash() */
    unsigned count;
    Frame frames[];
} Embedded;

struct Symbols {
    GPtrArray *images;
    GHashTable *embedded; /* a set of Embedded */
    GPtrArray *warnings;  /* about those */
    GPtrArray *source_rules;
    GHashTable *mapped_paths; /* by the pointer to the old path */
    GStringChunk *strings;
    GArray *frames; /* the answer of symbols_frames() */
};

Symbols *symbols_new(void)
{
    Symbols *symbols = g_new(Symbols, 1);
    symbols->images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
    symbols->embedded = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    symbols->warnings = g_ptr_array_new();
    symbols->source_rules = g_ptr_array_new();
    symbols->mapped_paths = g_hash_table_new(NULL, NULL);
    symbols->strings = g_string_chunk_new(BUFSIZ);
    symbols->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    if (!symbols)
        return;
    g_ptr_array_unref(symbols->images);
    g_hash_table_unref(symbols->embedded);
    g_ptr_array_unref(symbols->warnings);
    g_ptr_array_unref(symbols->source_rules);
    g_hash_table_unref(symbols->mapped_paths);
    g_string_chunk_free(symbols->strings);
    g_array_unref(symbols->frames);
    g_free(symbols);
}

static bool parse_offset(const char *text, uint64_t *offset, GError **error)
{
    bool negative = *text == '-';
    if (!parse_unsigned(text + (negative || *text == '+'), "the offset after '@'", 0, UINT64_MAX,
                        offset, error))
        return false;
    if (negative)
        *offset = -*offset;
    return true;
}

static Image *open_with_offset(const char *argument, GError **error)
{
    /* An '@' may also be part of the path, as in Jenkins's "workspace@2". */
    const char *at = strrchr(argument, '@');
    if (!at || strchr(at, G_DIR_SEPARATOR) || g_file_test(argument, G_FILE_TEST_EXISTS))
        return image_open(argument, 0, error);

    uint64_t offset;
    if (!parse_offset(at + 1, &offset, error)) {
        g_prefix_error(error, "%s: ", argument);
        return NULL;
    }
    g_autofree char *path = g_strndup(argument, at - argument);
    return image_open(path, offset, error);
}

Symbols *symbols_open(const char *const *elves, GError **error)
{
    g_autoptr(Symbols) symbols = symbols_new();
    for (; elves && *elves; elves++) {
        Image *image = open_with_offset(*elves, error);
        if (!image)
            return NULL;
        g_ptr_array_add(symbols->images, image);
    }
    return g_steal_pointer(&symbols);
}

static const char *keep(Symbols *symbols, const char *text)
{
    return text ? g_string_chunk_insert_const(symbols->strings, text) : NULL;
}

void symbols_map_sources(Symbols *symbols, const char *rule)
{
    g_ptr_array_add(symbols->source_rules, (char *)keep(symbols, rule));
    g_hash_table_remove_all(symbols->mapped_paths);
}

/* NULL if the rule does not fit. A build on Windows has backslashes. */
static char *apply_rule(const char *rule, const char *path)
{
    const char *equals = strchr(rule, '=');
    g_autofree char *old = g_strdelimit(g_strndup(rule, equals - rule), "\\", '/');
    g_autofree char *plain = g_strdelimit(g_strdup(path), "\\", '/');
    if (!g_str_has_prefix(plain, old))
        return NULL;
    const char *rest = plain + strlen(old);
    if (*old && !g_str_has_suffix(old, "/") && *rest && *rest != '/')
        return NULL;
    return g_build_filename(equals[1] ? equals + 1 : ".", rest, NULL);
}

static const char *map_path(Symbols *symbols, const char *path)
{
    if (!path)
        return NULL;
    const char *mapped = g_hash_table_lookup(symbols->mapped_paths, path);
    if (!mapped) {
        g_autofree char *moved = NULL;
        for (unsigned i = 0; i < symbols->source_rules->len && !moved; i++)
            moved = apply_rule(symbols->source_rules->pdata[i], path);
        mapped = moved ? keep(symbols, moved) : path;
        g_hash_table_insert(symbols->mapped_paths, (void *)path, (void *)mapped);
    }
    return mapped;
}

void symbols_embed(Symbols *symbols, uint64_t address, Frames frames)
{
    if (frames.count == 0 || g_hash_table_contains(symbols->embedded, &address))
        return;

    Embedded *embedded = g_malloc(sizeof(Embedded) + frames.count * sizeof(Frame));
    embedded->address = address;
    embedded->count = frames.count;
    for (unsigned i = 0; i < frames.count; i++) {
        const Frame *frame = &frames.frame[i];
        embedded->frames[i] = (Frame){
            .function = keep(symbols, frame->function),
            .home = keep(symbols, frame->home),
            .file = keep(symbols, frame->file),
            .line = frame->line,
        };
    }
    g_hash_table_add(symbols->embedded, embedded);
}

void symbols_embed_warning(Symbols *symbols, const char *warning)
{
    if (symbols->warnings->len < MOST_WARNINGS &&
        !g_ptr_array_find_with_equal_func(symbols->warnings, warning, g_str_equal, NULL))
        g_ptr_array_add(symbols->warnings, (char *)keep(symbols, warning));
}

const GPtrArray *symbols_embedded_warnings(const Symbols *symbols)
{
    return symbols->warnings;
}

bool symbols_empty(const Symbols *symbols)
{
    return symbols->images->len == 0 && g_hash_table_size(symbols->embedded) == 0;
}

bool symbols_have_names(const Symbols *symbols)
{
    for (unsigned i = 0; i < symbols->images->len; i++) {
        const Image *image = g_ptr_array_index(symbols->images, i);
        if (image->functions->len > 0 || image->overlays->len > 0)
            return true;
    }
    return g_hash_table_size(symbols->embedded) > 0;
}

bool symbols_outdated(const Symbols *symbols)
{
    for (unsigned i = 0; i < symbols->images->len; i++)
        if (image_outdated(g_ptr_array_index(symbols->images, i)))
            return true;
    return false;
}

const GPtrArray *symbols_images(const Symbols *symbols)
{
    return symbols->images;
}

Image *symbols_image(const Symbols *symbols, uint64_t address)
{
    Image *nameless = NULL;
    for (unsigned i = 0; i < symbols->images->len; i++) {
        Image *image = g_ptr_array_index(symbols->images, i);
        bool in_section = image_section(image, address);
        if ((in_section && symbols->images->len == 1) || image_function(image, address))
            return image;
        if (in_section && !nameless)
            nameless = image;
    }
    return nameless;
}

const Function *symbols_function(const Symbols *symbols, uint64_t address)
{
    const Image *image = symbols_image(symbols, address);
    return image ? image_function(image, address) : NULL;
}

unsigned symbols_breakpoint_length(const Symbols *symbols, const Arch *arch, uint64_t address)
{
    if (arch && arch->breakpoint_length)
        return arch->breakpoint_length;
    /* Off a word boundary, and on architectures unknown here, the short kind is the only choice. */
    if (!arch || !arch->decode || address % 4 != 0)
        return 2;
    const Image *image = symbols_image(symbols, address);
    if (!image || !arch_same(image->arch, arch))
        return 0;
    if (!arch->thumb_bit)
        return arch->decode(&image->code, address).size;
    const Function *function = image_function(image, address);
    return !function ? 0 : function->thumb ? 2 : 4;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

/* For when several files or overlays may have code at the address. */
static void find_candidates(Symbols *symbols, uint64_t address, FrameDetail detail)
{
    GArray *frames = symbols->frames;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (unsigned i = 0; i < symbols->images->len; i++) {
        Image *image = symbols->images->pdata[i];
        unsigned before = frames->len;
        image_frames(image, address, detail, frames);
        if (frames->len > before)
            add_name(names, g_array_index(frames, Frame, frames->len - 1).function);
        if (before > 0)
            g_array_set_size(frames, before);
        for (unsigned n = 0; n < image->overlays->len; n++) {
            const Function *function = function_covering(image->overlays->pdata[n], address);
            if (function)
                add_name(names, demangle(image->demangler, function->symbol));
        }
    }
    if (names->len == 0 || (names->len == 1 && frames->len > 0))
        return;
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strjoinv(" or ", (char **)names->pdata);
    g_array_append_vals(g_array_set_size(frames, 0), &(Frame){.function = keep(symbols, name)}, 1);
}

/* A file knows a ROM's functions by their addresses alone, so any other source of names is better.
 */
static void find_in_rom(Symbols *symbols, uint64_t address)
{
    for (unsigned i = 0; i < symbols->images->len && symbols->frames->len == 0; i++) {
        const Image *image = symbols->images->pdata[i];
        const Function *function = function_covering(image->rom_functions, address);
        if (function && !symbols_image(symbols, address) && !image_has_ram(image, address, 1))
            g_array_append_vals(symbols->frames,
                                &(Frame){.function = demangle(image->demangler, function->symbol)},
                                1);
    }
}

static Frames find_frames(Symbols *symbols, uint64_t address, FrameDetail detail)
{
    GArray *frames = g_array_set_size(symbols->frames, 0);
    Image *only = symbols->images->len == 1 ? symbols->images->pdata[0] : NULL;
    if (only && only->overlays->len == 0)
        image_frames(only, address, detail, frames);
    else if (symbols->images->len > 0)
        find_candidates(symbols, address, detail);
    const Embedded *embedded =
        frames->len == 0 ? g_hash_table_lookup(symbols->embedded, &address) : NULL;
    if (embedded)
        g_array_append_vals(frames, embedded->frames, embedded->count);
    find_in_rom(symbols, address);

    for (unsigned i = 0; i < frames->len && symbols->source_rules->len > 0; i++) {
        Frame *frame = &g_array_index(frames, Frame, i);
        frame->file = map_path(symbols, frame->file);
        frame->home = map_path(symbols, frame->home);
    }
    return (Frames){(const Frame *)(void *)frames->data, frames->len};
}

Frames symbols_frames(Symbols *symbols, uint64_t address)
{
    return find_frames(symbols, address, FRAMES_WITH_LINES);
}

Frames symbols_frames_without_lines(Symbols *symbols, uint64_t address)
{
    return find_frames(symbols, address, FRAMES_WITHOUT_LINES);
}

static char *name_region(const Symbols *symbols, uint64_t address)
{
    const Image *image = symbols_image(symbols, address);
    const Section *section = image ? image_section(image, address) : NULL;
    if (!section) {
        uint64_t start = address - address % REGION_SIZE;
        return g_strdup_printf("[0x%08" PRIx64 "-0x%08" PRIx64 "]", start, start + REGION_SIZE - 1);
    }
    if (symbols->images->len == 1)
        return g_strdup_printf("[%s]", section->name);
    g_autofree char *file = g_path_get_basename(image->path);
    return g_strdup_printf("[%s in %s]", section->name, file);
}

const char *symbols_region(Symbols *symbols, uint64_t address)
{
    g_autofree char *name = name_region(symbols, address);
    return keep(symbols, name);
}
