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
#define MOST_DOUBTS 16

typedef struct {
    uint64_t address; /* first, for g_int64_hash() */
    unsigned count;
    Frame frames[];
} Embedded;

struct Symbols {
    GPtrArray *images;
    GHashTable *embedded; /* a set of Embedded */
    GPtrArray *doubts;    /* about those */
    GStringChunk *strings;
    GArray *frames; /* the answer of symbols_frames() */
};

Symbols *symbols_new(void)
{
    Symbols *symbols = g_new(Symbols, 1);
    symbols->images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
    symbols->embedded = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    symbols->doubts = g_ptr_array_new();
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
    g_ptr_array_unref(symbols->doubts);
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

void symbols_embed_doubt(Symbols *symbols, const char *doubt)
{
    if (symbols->doubts->len < MOST_DOUBTS &&
        !g_ptr_array_find_with_equal_func(symbols->doubts, doubt, g_str_equal, NULL))
        g_ptr_array_add(symbols->doubts, (char *)keep(symbols, doubt));
}

const GPtrArray *symbols_embedded_doubts(const Symbols *symbols)
{
    return symbols->doubts;
}

bool symbols_empty(const Symbols *symbols)
{
    return symbols->images->len == 0 && g_hash_table_size(symbols->embedded) == 0;
}

bool symbols_have_names(const Symbols *symbols)
{
    for (unsigned i = 0; i < symbols->images->len; i++) {
        const Image *image = g_ptr_array_index(symbols->images, i);
        if (image->functions->len > 0)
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

static Frames find_frames(Symbols *symbols, uint64_t address, FrameDetail detail)
{
    GArray *frames = g_array_set_size(symbols->frames, 0);
    for (unsigned i = 0; i < symbols->images->len; i++) {
        image_frames(g_ptr_array_index(symbols->images, i), address, detail, frames);
        if (frames->len > 0)
            return (Frames){&g_array_index(frames, Frame, 0), frames->len};
    }
    const Embedded *embedded = g_hash_table_lookup(symbols->embedded, &address);
    return embedded ? (Frames){embedded->frames, embedded->count} : (Frames){0};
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
