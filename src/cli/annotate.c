/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows a function of a saved profile, instruction by instruction. */
#include "report/annotate.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "report/match.h"

#include <stdlib.h>

static const Synopsis synopsis = {
    "FILE --elf ELF [FUNCTION|FILE:LINE]",
    "Shows the source and the instructions of a function, or else of the busiest one, with\n"
    "the share of each instruction. $OBJDUMP names the disassembler.\n",
    1,
    2,
};

static int annotate_file(int argc, char **argv, GError **error)
{
    ElfList elves = {0};
    Query query = {0};
    const FlagSet sets[] = {{elf_options, &elves, "e"}, {only_options, &query, NULL}, {0}};
    g_auto(GStrv) words = invocation_parse(argc, argv, &synopsis, sets, error);
    g_autoptr(Symbols) symbols = words ? elf_list_open(&elves, error) : NULL;
    g_autoptr(Profile) profile =
        symbols ? format_load((const char *[]){words[0], NULL}, symbols, error) : NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    TextStyle style = output_style(ALL_ROWS, false);
    g_autoptr(Profile) selected = profile && check_symbols_match(profile, symbols, error)
                                      ? profile_select(profile, symbols, &query, error)
                                      : NULL;
    if (selected && annotate(text, selected, symbols, words[1], &style, error))
        output_text(text, error);
    return EXIT_SUCCESS;
}

int annotate_main(int argc, char **argv)
{
    return run_on_files(argc, argv, annotate_file);
}
