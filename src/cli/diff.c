/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares two saved profiles. */
#include "report/diff.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "report/match.h"

#include <math.h>
#include <stdlib.h>

#define EXIT_REGRESSED 2
#define MAX_POINTS 1e6 /* time per unit can grow many times over */

static const Synopsis synopsis = {
    "OLD NEW [--old-elf ELF] [--elf ELF] [--fail-above POINTS] [FLAG...]",
    "Tells whether the firmware got faster or slower, and in which functions. It compares the\n"
    "busy time for each pass, for each count of --per, or else for each second. --elf is for\n"
    "NEW, and also for an OLD that has no other names.\n",
    2,
    2,
};

static bool set_threshold(void *points, const OptionValue *value, GError **error)
{
    return parse_real(value->text, "--fail-above", 0, MAX_POINTS, points, error);
}

static const Option old_elf_options[] = {
    {"-old-elf", "FILE[@OFFSET]", option_add_elf, NULL, "the firmware of OLD; may be repeated", 0},
    {0},
};

static const Option threshold_options[] = {
    {"-fail-above", "POINTS", set_threshold, NULL,
     "exit with 2 if busy time grew by more than this percentage, and beyond the noise", 0},
    {0},
};

static const Option top_options[] = {
    {"-top", "ROWS|all", option_set_top, NULL, "how many rows to show", 0},
    {0},
};

typedef struct {
    Symbols *symbols;
    Profile *profile;
} Side;

static void side_clear(Side *side)
{
    profile_free(side->profile);
    symbols_free(side->symbols);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

/* `spare` is for a file that gets names neither from `elves` nor from itself. */
static bool load_side(Side *side, const char *path, const ElfList *elves, const ElfList *spare,
                      GError **error)
{
    if (!(side->symbols = elf_list_open(elves, error)) ||
        !(side->profile = format_load((const char *[]){path, NULL}, side->symbols, error)))
        return false;
    if (symbols_empty(side->symbols)) {
        symbols_free(side->symbols);
        if (!(side->symbols = elf_list_open(spare, error)))
            return false;
    }
    if (!check_symbols_match(side->profile, side->symbols, error))
        return false;
    if (!symbols_have_names(side->symbols))
        return fail(error, ERROR_INVALID,
                    "%s has no function names to compare by: give its firmware's ELF file", path);

    if (!profile_has_groups(side->profile))
        g_warning(
            "%s has no error bars, so the noise assumes that samples 1 ms apart are independent",
            path);
    return true;
}

static bool print_diff(const Diff *diff, unsigned top, bool json, GError **error)
{
    TextStyle style = output_style(top, json);
    if (json)
        return output_json(render_diff_json(diff, style.top), error);
    g_autoptr(GString) text = g_string_new(NULL);
    render_diff_text(text, diff, &style);
    return output_text(text, error);
}

static int judge(const Diff *diff, double points)
{
    g_auto(GStrv) regressions = diff_regressions(diff, points);
    for (char **sentence = regressions; *sentence; sentence++)
        g_critical("%s", *sentence);
    return *regressions ? EXIT_REGRESSED : EXIT_SUCCESS;
}

static int compare(int argc, char **argv, GError **error)
{
    ElfList elves = {0}, old_elves = {0};
    RankingOptions ranking = {.top = ROWS_NOT_CHOSEN};
    double points = INFINITY;
    bool json = false;
    const FlagSet sets[] = {
        {old_elf_options, &old_elves, NULL},
        {elf_options, &elves, "e"},
        {threshold_options, &points, NULL},
        {top_options, &ranking, NULL},
        QUERY_FLAGS(&ranking.query),
        json_flags(&json),
        {0},
    };
    g_auto(GStrv) files = invocation_parse(argc, argv, &synopsis, sets, error);
    if (!files)
        return EXIT_SUCCESS;

    memcpy(old_elves.source_rules, elves.source_rules, sizeof elves.source_rules);
    g_auto(Side) old = {0};
    g_auto(Side) new = {0};
    if (!load_side(&old, files[0], &old_elves, &elves, error) ||
        !load_side(&new, files[1], &elves, &elves, error))
        return EXIT_FAILURE;
    const DiffInput inputs[] = {{files[0], old.profile, old.symbols},
                                {files[1], new.profile, new.symbols}};
    g_autoptr(Diff) diff = diff_new(inputs, &ranking.query, error);
    return diff && print_diff(diff, ranking.top, json, error) ? judge(diff, points) : EXIT_FAILURE;
}

int diff_main(int argc, char **argv)
{
    return run_on_files(argc, argv, compare);
}
