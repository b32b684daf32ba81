/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The server, with OpenOCD's command line. */
#include "cli/setup.h"
#include "cli/subcommands.h"
#include "command/general.h"

#include <stdio.h>

typedef enum {
    SERVE,
    SHOW_HELP,
    SHOW_VERSION
} Request;

static bool set_request(void *request, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    *(Request *)request = value->option->variant;
    return true;
}

static const Option request_options[] = {
    {"-help", NULL, set_request, NULL, "show this help", SHOW_HELP},
    {"-version", NULL, set_request, NULL, "show the version", SHOW_VERSION},
    {0},
};

static void print_help(const FlagSet *sets)
{
    puts("Usage: " PACKAGE_NAME " [SUBCOMMAND] [FLAG...]\n\n"
         "Profiles firmware through a debug probe, with OpenOCD's config files.\n\n"
         "Subcommands:");
    for (const Subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        printf("  %-9s %s\n", subcommand->name, subcommand->summary);
    puts("\nFlags of the server:");
    flags_print_help(sets);
    puts("\nExample, with the simulated board:\n"
         "  " PACKAGE_NAME " -f board/sim.cfg -c 'init; profile 10 gmon.out; shutdown'");
}

static bool serve(Setup *setup, GError **error)
{
    Session *session = setup->session;
    if (!setup_open_log(setup, error))
        return false;
    log_print(session_log(session), VERSION_LINE "\n");
    if (!setup_run(setup, error))
        return false;
    if (!session_ending(session) && !servers_listen(setup->servers, error))
        return false;
    session_serve(session);
    return true;
}

int serve_main(int argc, char **argv)
{
    g_autoptr(Setup) setup = setup_new();
    Request request = SERVE;
    const FlagSet sets[] = {setup_flags(setup), {request_options, &request, "hv"}, {0}};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = flags_parse(argc, argv, sets, &error);
    if (!words)
        return setup_conclude(setup, error);

    if (words[0] && subcommand_named(words[0]))
        error_set(&error, ERROR_INVALID, "the subcommand '%s' must come first", words[0]);
    else if (words[0])
        error_set(&error, ERROR_INVALID, "unexpected argument '%s'; see --help", words[0]);
    else if (request == SHOW_HELP)
        print_help(sets);
    else if (request == SHOW_VERSION)
        puts(VERSION_LINE);
    else
        serve(setup, &error);
    return setup_conclude(setup, error);
}
