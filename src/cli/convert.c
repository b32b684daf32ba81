/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up saved profiles and writes them in any format. */
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "report/match.h"

#include <stdlib.h>

static const Synopsis synopsis = {
    "FILE... -o FILE [--elf ELF] [FLAG...]",
    "Adds up pprof and gmon files, and writes the sum in the format that each output's name\n"
    "asks for.\n",
    1,
    ANY_COUNT,
};

static bool check_outputs(const GPtrArray *outputs, const SaveOptions *options, GError **error)
{
    if (outputs->len == 0)
        return fail(error, ERROR_INVALID, "name the file to write with -o; see --help");
    for (unsigned i = 0; i < outputs->len; i++)
        if (!format_check(outputs->pdata[i], options, error))
            return false;
    return true;
}

static int convert(int argc, char **argv, GError **error)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    ElfList elves = {0};
    SaveOptions options = {0};
    const FlagSet sets[] = {
        output_flags(outputs),
        {elf_options, &elves, "e"},
        range_flags(&options),
        {save_options, &options, NULL},
        {0},
    };
    g_auto(GStrv) files = invocation_parse(argc, argv, &synopsis, sets, error);
    if (!files || !check_outputs(outputs, &options, error))
        return EXIT_SUCCESS;

    g_autoptr(Symbols) symbols = options.symbols = symbols_open(elves.files, error);
    g_autoptr(Profile) profile = symbols ? format_load((const char **)files, symbols, error) : NULL;
    bool ok = profile && check_symbols_match(profile, symbols, error);
    for (unsigned i = 0; ok && i < outputs->len; i++)
        ok = format_save(profile, outputs->pdata[i], &options, error);
    return EXIT_SUCCESS;
}

int convert_main(int argc, char **argv)
{
    return run_on_files(argc, argv, convert);
}
