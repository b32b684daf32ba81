/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ranks saved profiles. */
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "report/match.h"

#include <stdlib.h>

static const Synopsis synopsis = {
    "FILE... [--elf ELF] [--by VIEW] [FLAG...]",
    "Adds up pprof and gmon files, and ranks where the time went. A profile that was saved\n"
    "with an ELF has its names embedded.\n",
    1,
    ANY_COUNT,
};

static int report(int argc, char **argv, GError **error)
{
    ElfList elves = {0};
    RankingOptions ranking = {.top = ROWS_NOT_CHOSEN};
    bool json = false;
    const FlagSet sets[] = {{elf_options, &elves, "e"},
                            {ranking_options, &ranking, NULL},
                            QUERY_FLAGS(&ranking.query),
                            json_flags(&json),
                            {0}};
    g_auto(GStrv) files = invocation_parse(argc, argv, &synopsis, sets, error);
    g_autoptr(Symbols) symbols = files ? elf_list_open(&elves, error) : NULL;
    g_autoptr(Profile) profile = symbols ? format_load((const char **)files, symbols, error) : NULL;
    if (profile && check_symbols_match(profile, symbols, error) &&
        output_ranking(profile, symbols, &ranking, ROWS_NOT_CHOSEN, json, error) && !json &&
        !ranking.view)
        advise_on_names(symbols);
    return EXIT_SUCCESS;
}

int report_main(int argc, char **argv)
{
    return run_on_files(argc, argv, report);
}
