/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up saved profiles and writes them in any format. */
#include "cli/flags.h"
#include "cli/subcommands.h"
#include "command/log.h"
#include "command/profile_options.h"
#include "report/match.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    GPtrArray *outputs, *elves; /* borrowed from argv */
    SaveOptions save;
    bool help;
} Request;

static bool add_output(void *object, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(((Request *)object)->outputs, (char *)value->text);
    return true;
}

static bool add_elf(void *object, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(((Request *)object)->elves, (char *)value->text);
    return true;
}

static bool set_help(void *object, G_GNUC_UNUSED const OptionValue *value,
                     G_GNUC_UNUSED GError **error)
{
    ((Request *)object)->help = true;
    return true;
}

static const Option convert_options[] = {
    {"-output", "FILE", add_output, NULL, "where to write; repeatable", 0},
    {"-elf", "FILE[@OFFSET]", add_elf, NULL, "take names from this ELF; repeatable", 0},
    {"-help", NULL, set_help, NULL, "show this help", 0},
    {0},
};

static void print_help(const FlagSet *sets)
{
    puts("Usage: " PACKAGE_NAME " convert FILE... -o FILE [FLAG...]\n\n"
         "Adds up pprof and gmon files. The name of an output chooses its format:\n"
         "*.pb.gz, *.html, *.folded, *.json, *.txt, callgrind.out*, or else gmon.\n");
    flags_print_help(sets);
}

static bool convert(Request *request, const char *const *inputs, GError **error)
{
    const GPtrArray *outputs = request->outputs;
    if (!inputs[0])
        return fail(error, ERROR_INVALID, "name at least one profile to convert; see --help");
    if (outputs->len == 0)
        return fail(error, ERROR_INVALID, "name the file to write with -o; see --help");
    for (unsigned i = 0; i < outputs->len; i++)
        if (!format_check(outputs->pdata[i], &request->save, error))
            return false;

    g_autoptr(Symbols) symbols = symbols_open((const char **)request->elves->pdata, error);
    if (!symbols)
        return false;
    g_autoptr(Profile) profile = format_load(inputs, symbols, error);
    if (!profile || !check_symbols_match(profile, symbols, error))
        return false;

    request->save.symbols = symbols;
    for (unsigned i = 0; i < outputs->len; i++)
        if (!format_save(profile, outputs->pdata[i], &request->save, error))
            return false;
    return true;
}

static void ignore_line(G_GNUC_UNUSED const char *text, G_GNUC_UNUSED void *context)
{
}

int convert_main(int argc, char **argv)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    g_autoptr(GPtrArray) elves = g_ptr_array_new_null_terminated(0, NULL, true);
    Request request = {.outputs = outputs, .elves = elves};
    const FlagSet sets[] = {
        {convert_options, &request, "oh"}, {save_options, &request.save, NULL}, {0}};

    Log *log = log_new(ignore_line, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) inputs = flags_parse(argc, argv, sets, &error);
    if (inputs && request.help)
        print_help(sets);
    else if (!inputs || !convert(&request, (const char **)inputs, &error))
        g_critical("%s", error->message);
    log_free(log);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
