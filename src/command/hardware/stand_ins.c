/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * OpenOCD's commands that are not implemented. doc/configuration.md lists them. A row for a group
 * stands for all its subcommands that have no row of their own.
 */
#include "command/hardware/hardware.h"

bool handle_recorded(Call *call, G_GNUC_UNUSED GError **error)
{
    GHashTable *records = call_board(call)->state->records;
    if (call->argc == 0)
        return call_return(call, "%s", (char *)g_hash_table_lookup(records, call->name) ?: "");
    char *words = g_strjoinv(" ", (char **)call->argv);
    g_debug("'%s %s' is recorded, and does nothing", call->name, words);
    g_hash_table_insert(records, g_strdup(call->name), words);
    return true;
}

enum {
    ABOUT_OTHER,
    ABOUT_FLASH,
};

/* With the subcommand, if the row stands for a group. */
static char *name_as_called(const Call *call)
{
    bool has_subcommand =
        call->argc > 0 && g_ascii_isalpha(call->argv[0][0]) && !strchr(call->command->name, ' ');
    return g_strjoin(" ", call->name, has_subcommand ? call->argv[0] : NULL, NULL);
}

bool handle_refused(Call *call, GError **error)
{
    g_autofree char *name = name_as_called(call);
    return fail(error, ERROR_UNSUPPORTED, "'%s' is not supported%s", name,
                call->command->variant == ABOUT_FLASH ? ". " FLASH_ADVICE : " by " PACKAGE_NAME);
}

bool handle_skipped(Call *call, GError **error)
{
    Board *board = call_board(call);
    if (board->state->event_depth == 0)
        return handle_refused(call, error);
    g_autofree char *name = name_as_called(call);
    board_notice(board, "'%s' in an event handler is skipped: it is not supported", name);
    return true;
}

#define RECORDED(name)                                                                             \
    {                                                                                              \
        name, "...", NULL, 0, ANY_COUNT, STAGE_ANY, handle_recorded, 0                             \
    }
#define SKIPPED(name)                                                                              \
    {                                                                                              \
        name, "...", NULL, 0, ANY_COUNT, STAGE_ANY, handle_skipped, ABOUT_OTHER                    \
    }
#define FLASH(name)                                                                                \
    {                                                                                              \
        name, "...", NULL, 0, ANY_COUNT, STAGE_ANY, handle_skipped, ABOUT_FLASH                    \
    }
#define REFUSED(name)                                                                              \
    {                                                                                              \
        name, "...", NULL, 0, ANY_COUNT, STAGE_ANY, handle_refused, ABOUT_OTHER                    \
    }

static const Command commands[] = {
    RECORDED("kinetis create_banks"),
    RECORDED("pld device"),
    RECORDED("tpiu init"),
    FLASH("flash"),
    FLASH("kinetis"),
    {0},
};

void stand_in_commands_register(Board *board)
{
    command_register(board->state->session, commands, NULL);
}
