/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up saved profiles and writes them in any format. */
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "command/arguments.h"
#include "format/file.h"
#include "report/match.h"

#include <stdlib.h>

static const Synopsis synopsis = {
    "FILE... -o FILE [--elf ELF] [FLAG...]",
    "Adds up pprof files, gmon files and raw SWO captures, and writes the sum in the format that\n"
    "each output's name asks for.\n",
    1,
    ANY_COUNT,
};

#define MAX_SWO_RATE 1e9

static bool set_swo_rate(void *rate, const OptionValue *value, GError **error)
{
    return parse_real(value->text, "--swo-rate", 1, MAX_SWO_RATE, rate, error);
}

static const Option swo_options[] = {
    {"-swo-rate", "HZ", set_swo_rate, NULL, "samples a second in raw SWO captures", 0},
    {0},
};

static bool check_outputs(const GPtrArray *outputs, GStrv inputs, const SaveOptions *options,
                          GError **error)
{
    if (outputs->len == 0)
        return fail(error, ERROR_INVALID, "name the file to write with -o; see --help");
    for (unsigned i = 0; i < outputs->len; i++) {
        const char *path = outputs->pdata[i];
        if (!format_check(path, options, error))
            return false;
        if (!file_check_not_input(path, (const char **)inputs, error))
            return fail_within(error, "cannot write %s: ", path);
    }
    return true;
}

static int convert(int argc, char **argv, GError **error)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    ElfList elves = {0};
    SaveOptions options = {0};
    double swo_rate = 0;
    const FlagSet sets[] = {
        output_flags(outputs),
        {elf_options, &elves, "e"},
        range_flags(&options),
        {save_options, &options, NULL},
        QUERY_FLAGS(&options.query),
        {swo_options, &swo_rate, NULL},
        {0},
    };
    g_auto(GStrv) files = invocation_parse(argc, argv, &synopsis, sets, error);
    if (!files || !check_outputs(outputs, files, &options, error))
        return EXIT_SUCCESS;

    g_autoptr(Symbols) symbols = options.symbols = elf_list_open(&elves, error);
    g_autoptr(Profile) profile =
        symbols ? format_load_with_swo((const char **)files, swo_rate, symbols, error) : NULL;
    bool ok = profile && check_symbols_match(profile, symbols, error);
    for (unsigned i = 0; ok && i < outputs->len; i++)
        ok = format_save(profile, outputs->pdata[i], &options, error);
    return EXIT_SUCCESS;
}

int convert_main(int argc, char **argv)
{
    return run_on_files(argc, argv, convert);
}
