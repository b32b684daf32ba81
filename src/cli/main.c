/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/signals.h"
#include "cli/subcommands.h"

const Subcommand subcommands[] = {
    {"serve", "run config files and commands, then serve telnet, Tcl and GDB (the default)",
     serve_main},
    {"record", "sample the firmware, print its ranking and save the profile", record_main},
    {"top", "watch the ranking live", top_main},
    {"report", "rank saved profiles by function, line, address, block or file", report_main},
    {"annotate", "show a function's source and instructions with their shares", annotate_main},
    {"diff", "compare two profiles by function", diff_main},
    {"convert", "add up saved profiles and write them in another format", convert_main},
    {"doctor", "check the probe, the link and the core, and measure the rate", doctor_main},
    {0},
};

const Subcommand *subcommand_named(const char *name)
{
    for (const Subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        if (g_str_equal(name, subcommand->name))
            return subcommand;
    return NULL;
}

int main(int argc, char **argv)
{
    const Subcommand *subcommand = argc > 1 ? subcommand_named(argv[1]) : NULL;
    int status = subcommand ? subcommand->run(argc - 1, argv + 1) : serve_main(argc, argv);
    signals_reraise();
    return status;
}
