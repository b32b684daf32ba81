/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/sites.h"

#include "base/number.h"
#include "symbol/image.h"
#include "symbol/sorted.h"

#include <inttypes.h>
#include <string.h>

/* How well a name fits, from worst to best. Only the best are kept. */
typedef enum {
    FIT_NONE,
    FIT_SHORT_NAME,
    FIT_FRAGMENT, /* a part that GCC split off: a call does not start there */
    FIT_EXACT,
} Fit;

typedef struct {
    const char *wanted;
    GArray *sites;
    Fit best;
} Search;

/* Whether the text is only template arguments, parameters and qualifiers such as "const". */
static bool is_signature(const char *text)
{
    if (*text && !strchr("(<[", *text) && !g_str_has_prefix(text, "::<") &&
        !g_str_has_prefix(text, " const"))
        return false;
    int depth = 0;
    for (; *text && depth >= 0; text++) {
        depth += !!strchr("(<[", *text) - !!strchr(")>]", *text);
        if (depth == 0 && g_str_has_prefix(text, "::") && text[2] != '<')
            return false;
    }
    return depth == 0;
}

/* "run" fits "run", "run(int)" and "motor::Pid::run<3>(int) const". */
static Fit fit_of(const char *name, const char *wanted)
{
    if (g_str_equal(name, wanted))
        return FIT_EXACT;
    for (const char *at = name; *at && (at = strstr(at, wanted)); at++)
        if ((at == name || at[-1] == ':' || at[-1] == ' ') && is_signature(at + strlen(wanted)))
            return FIT_SHORT_NAME;
    return FIT_NONE;
}

bool function_name_matches(const char *name, const char *wanted)
{
    return fit_of(name, wanted) != FIT_NONE;
}

static void offer(Search *search, Fit fit, Site site)
{
    if (fit > search->best)
        g_array_set_size(search->sites, 0);
    search->best = MAX(search->best, fit);
    if (fit != FIT_NONE && fit == search->best)
        g_array_append_val(search->sites, site);
}

static const char *function_at(Symbols *symbols, uint64_t address)
{
    Frames frames = symbols_frames_without_lines(symbols, address);
    return frames.count > 0 ? frames.frame[frames.count - 1].function : NULL;
}

static void search_symbols(Symbols *symbols, Image *image, Search *search)
{
    for (unsigned i = 0; i < image->code_symbols->len; i++) {
        const Function *symbol = &g_array_index(image->code_symbols, Function, i);
        Fit fit = fit_of(demangle(image->demangler, symbol->symbol), search->wanted);
        if (strstr(symbol->symbol, ".part.") || strstr(symbol->symbol, ".cold"))
            fit = fit == FIT_EXACT ? FIT_FRAGMENT : FIT_NONE;
        if (g_str_equal(symbol->symbol, search->wanted))
            fit = FIT_EXACT;
        const char *function = fit != FIT_NONE ? function_at(symbols, symbol->address) : NULL;
        if (function)
            offer(search, fit, (Site){symbol->address, function});
    }
}

static bool find_function(Symbols *symbols, const char *name, GArray *sites, GError **error)
{
    Search search = {name, sites, FIT_NONE};
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len && *name; i++) {
        search_symbols(symbols, images->pdata[i], &search);
        g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Site));
        image_function_entries(images->pdata[i], entries);
        for (unsigned n = 0; n < entries->len; n++) {
            Site entry = g_array_index(entries, Site, n);
            offer(&search, fit_of(entry.function, name), entry);
        }
    }
    for (unsigned i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        const Image *image = symbols_image(symbols, site->address);
        if (image && image_in_overlay(image, site->address))
            return fail(error, ERROR_UNSUPPORTED,
                        "'%s' lies in an overlay, where other code may have its address", name);
    }
    return sites->len > 0 || fail(error, ERROR_INVALID, "there is no function '%s'", name);
}

bool path_ends_in(const char *path, const char *end)
{
    g_autofree char *whole = g_strdelimit(g_strconcat("/", path, NULL), "\\", '/');
    g_autofree char *rooted = g_strdelimit(g_strconcat("/", end, NULL), "\\", '/');
    g_autofree char *tail = g_canonicalize_filename(rooted + strspn(rooted + 1, "/"), NULL);
    return g_str_has_suffix(whole, tail);
}

static bool find_line(Symbols *symbols, const char *file, const char *number, GArray *sites,
                      GError **error)
{
    uint64_t line;
    if (!parse_unsigned(number, "a line number", 1, INT_MAX, &line, error))
        return false;
    LineSearch search = {file, line, sites, .next_line = 0};
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++)
        image_find_line(images->pdata[i], &search);
    if (sites->len > 0)
        return true;
    if (!search.file_seen)
        return fail(error, ERROR_INVALID,
                    "no code comes from a file '%s', or it was compiled without -g", file);
    if (!search.next_line)
        return fail(error, ERROR_INVALID, "%s has no code from line %s on", file, number);
    return fail(error, ERROR_INVALID, "line %s of %s has no code; the next with code is %u", number,
                file, search.next_line);
}

static bool find(Symbols *symbols, const char *where, GArray *sites, GError **error)
{
    const char *colon = strrchr(where, ':');
    bool is_line = colon && g_ascii_isdigit(colon[1]);
    if (!is_line && g_ascii_isdigit(*where)) {
        Site site;
        if (!parse_unsigned(where, "an address", 0, UINT64_MAX, &site.address, error))
            return false;
        site.function = function_at(symbols, site.address);
        g_array_append_val(sites, site);
        return true;
    }
    if (symbols_images(symbols)->len == 0)
        return fail(error, ERROR_INVALID, "the name '%s' needs an ELF file; give it with -elf",
                    where);
    if (!is_line)
        return find_function(symbols, where, sites, error);
    g_autofree char *file = g_strndup(where, colon - where);
    return find_line(symbols, file, colon + 1, sites, error);
}

static int compare_sites(const void *a, const void *b)
{
    return COMPARE(((const Site *)a)->address, ((const Site *)b)->address);
}

GArray *symbols_find_sites(Symbols *symbols, const char *where, GError **error)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(Site));
    if (!find(symbols, where, sites, error))
        return NULL;
    g_array_sort(sites, compare_sites);
    Site *site = &g_array_index(sites, Site, 0);
    unsigned kept = 1;
    for (unsigned i = 1; i < sites->len; i++)
        if (site[i].address != site[kept - 1].address)
            site[kept++] = site[i];
    return g_array_set_size(g_steal_pointer(&sites), kept);
}
