/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gprof ignores sizes: to it a function runs up to the next symbol that it keeps. */
#include "format/gprof_advice.h"

#include "format/file.h"
#include "report/match.h"
#include "report/printable.h"
#include "symbol/image.h"

#include <inttypes.h>

#define MAX_NAME_LENGTH 900 /* gprof reads lines of 1,024 bytes */
#define SHORTEST_INSTRUCTION 2

typedef struct {
    uint64_t address, size;
    const char *name;
} Mark;

/* Why gprof, given `elf`, may misplace a sample; NULL if it will not. */
static const char *flaw_at(const Symbols *symbols, const Image *elf, uint64_t address)
{
    const Function *function = symbols_function(symbols, address);
    if (!function)
        return "outside all functions";
    if (symbols_image(symbols, address) != elf || elf->offset != 0)
        return "not at the addresses of its one ELF";
    if (function->local && strpbrk(function->symbol, ".$"))
        return "a static clone, whose symbol it skips";
    if (function == &g_array_index(elf->functions, Function, elf->functions->len - 1))
        return "the last function, whose end it may not know";
    return NULL;
}

static const char *name_at(Symbols *symbols, uint64_t address)
{
    const Function *function = symbols_function(symbols, address);
    return function ? function->symbol : symbols_region(symbols, address);
}

static int compare_marks(const void *left, const void *right)
{
    const Mark *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* Every function, and every sample that lies outside them, by address. */
static GArray *collect_marks(const Profile *profile, Symbols *symbols)
{
    GArray *marks = g_array_new(false, false, sizeof(Mark));
    const GPtrArray *images = symbols_images(symbols);
    for (unsigned i = 0; i < images->len; i++) {
        const GArray *functions = ((const Image *)g_ptr_array_index(images, i))->functions;
        for (unsigned j = 0; j < functions->len; j++) {
            const Function *function = &g_array_index(functions, Function, j);
            Mark mark = {function->address, function->size, function->symbol};
            g_array_append_val(marks, mark);
        }
    }
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const SampleKey *key = &profile_entry_at(profile, i)->key;
        if (key->depth == 0 || symbols_function(symbols, key->stack[0]))
            continue;
        Mark mark = {key->stack[0], SHORTEST_INSTRUCTION, symbols_region(symbols, key->stack[0])};
        g_array_append_val(marks, mark);
    }
    g_array_sort(marks, compare_marks);
    return marks;
}

static void append_symbol(GString *out, uint64_t address, const char *name)
{
    g_autofree char *word = g_strdelimit(printable(name), " ", '_');
    g_string_append_printf(out, "%08" PRIx64 " T %.*s\n", address, MAX_NAME_LENGTH, word);
}

static GBytes *symbol_file(const Profile *profile, Symbols *symbols)
{
    g_autoptr(GArray) marks = collect_marks(profile, symbols);
    const Mark *mark = (const Mark *)marks->data, *last = &mark[marks->len - 1];
    GString *out = g_string_new(NULL);

    for (unsigned i = 0; i < marks->len; i++) {
        bool same_region = i > 0 && !symbols_function(symbols, mark[i].address) &&
                           g_str_equal(mark[i].name, mark[i - 1].name);
        if (!same_region)
            append_symbol(out, mark[i].address, mark[i].name);
    }
    append_symbol(out, last->address + last->size, "[end]");
    return g_string_free_to_bytes(out);
}

static void offer_symbol_file(const Profile *profile, const char *path, Symbols *symbols,
                              const Image *elf)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *symbol_path = g_strconcat(path, ".sym", NULL);
    g_autoptr(GBytes) content = symbol_file(profile, symbols);
    if (!file_write(symbol_path, content, &error)) {
        g_warning("cannot write %s, which would mend it: %s", symbol_path, error->message);
        return;
    }
    g_autofree char *names = g_shell_quote(symbol_path);
    g_autofree char *program = g_shell_quote(elf->path);
    g_autofree char *samples = g_shell_quote(path);
    g_message("this mends it: gprof -S %s %s %s", names, program, samples);
}

static bool has_text_section(const Image *elf)
{
    for (unsigned i = 0; i < elf->sections->len; i++)
        if (g_str_equal(g_array_index(elf->sections, Section, i).name, ".text"))
            return true;
    return false;
}

void advise_on_gprof(const Profile *profile, const char *path, Symbols *symbols)
{
    const Image *elf = main_program(profile, symbols);
    if (!elf)
        return;
    if (!has_text_section(elf)) {
        g_warning("gprof will refuse %s, which has no .text section: use ocdprof report",
                  elf->path);
        return;
    }

    uint64_t misplaced = 0;
    const ProfileEntry *worst = NULL;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        if (entry->key.depth == 0 || !flaw_at(symbols, elf, entry->key.stack[0]))
            continue;
        misplaced += entry->samples;
        if (!worst || entry->samples > worst->samples)
            worst = entry;
    }
    if (misplaced == 0)
        return;

    g_autofree char *example = printable(name_at(symbols, worst->key.stack[0]));
    g_warning("gprof may misattribute %" PRIu64 " samples (%.1f %%), such as those in %s (%s)",
              misplaced, 100.0 * misplaced / profile_samples(profile), example,
              flaw_at(symbols, elf, worst->key.stack[0]));
    if (!file_is_special(path))
        offer_symbol_file(profile, path, symbols, elf);
}
