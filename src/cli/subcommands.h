/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the first word of the command line can ask for. */
#pragma once

/* The table ends with {0}. */
typedef struct {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv); /* argv[0] is its name; returns the exit status */
} Subcommand;

extern const Subcommand subcommands[];

/* NULL if there is none. */
const Subcommand *subcommand_named(const char *name);

/* The server, which is also what runs when no subcommand is named. */
int serve_main(int argc, char **argv);

int record_main(int argc, char **argv);
int top_main(int argc, char **argv);
int report_main(int argc, char **argv);
int annotate_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int convert_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
