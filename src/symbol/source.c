/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/source.h"

#include "symbol/image.h"

#include <string.h>

#define MAX_SOURCE_SIZE (16 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct Sources {
    GHashTable *lines_by_path; /* GPtrArray of strings; empty for a file that cannot be read */
    time_t built; /* when the newest ELF file was written; 0 without one, or after the warning */
};

Sources *sources_new(const Symbols *symbols)
{
    Sources *sources = g_new0(Sources, 1);
    const GPtrArray *images = symbols ? symbols_images(symbols) : NULL;
    for (unsigned i = 0; images && i < images->len; i++)
        sources->built = MAX(sources->built, ((const Image *)images->pdata[i])->status.st_mtime);
    sources->lines_by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return sources;
}

void sources_free(Sources *sources)
{
    if (!sources)
        return;
    g_hash_table_unref(sources->lines_by_path);
    g_free(sources);
}

static GPtrArray *read_lines(Sources *sources, const char *path)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    /* The path comes from a file, and may name a device, or a kernel file that claims size 0. */
    GStatBuf status;
    g_autofree char *text = NULL;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > MAX_SOURCE_SIZE || !g_file_get_contents(path, &text, NULL, NULL))
        return lines;
    if (sources->built && status.st_mtime > sources->built) {
        g_warning("%s is newer than the ELF file, so its lines may not be those that were compiled",
                  path);
        sources->built = 0;
    }

    const char *next = text;
    if (g_str_has_prefix(next, BYTE_ORDER_MARK))
        next += strlen(BYTE_ORDER_MARK);
    while (*next) {
        const char *start = next;
        while (*next && *next != '\r' && *next != '\n')
            next++;
        g_ptr_array_add(lines, g_strndup(start, next - start));
        next += *next == '\r';
        next += *next == '\n';
    }
    return lines;
}

const char *sources_line(Sources *sources, const char *path, unsigned line)
{
    GPtrArray *lines = g_hash_table_lookup(sources->lines_by_path, path);
    if (!lines) {
        lines = read_lines(sources, path);
        g_hash_table_insert(sources->lines_by_path, g_strdup(path), lines);
    }
    return line >= 1 && line <= lines->len ? g_ptr_array_index(lines, line - 1) : NULL;
}
