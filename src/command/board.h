/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that work on the board share: its objects as Tcl knows them. */
#pragma once

#include "board/board.h"
#include "command/command.h"

typedef struct Handlers Handlers;

/* Board.scripting_context. */
typedef struct {
    Session *session;
    GArray *target_tables;  /* of commands that each target gets */
    GHashTable *handlers;   /* a BoardTarget or a JtagTap to its Handlers */
    GHashTable *daps;       /* a Dap to what its commands keep */
    GPtrArray *components;  /* Component */
    GHashTable *records;    /* a recorded command to its arguments */
    GHashTable *free_names; /* of commands that an object may replace */
    GPtrArray *owned;       /* blocks that registered commands point into */
} Binding;

Binding *binding_new(Session *session, GDestroyNotify free_component);
void binding_free(Binding *binding);

static inline Binding *binding_of(const Board *board)
{
    return board->scripting_context;
}

Board *call_board(const Call *call);

/* Made at the first use. A target's "gdb-attach" starts as `halt 1000`. */
Handlers *target_handlers(const BoardTarget *target);
Handlers *tap_handlers(const Board *board, const JtagTap *tap);

/* Refuses a name for a new object that Tcl could not call, or that would hide a command. */
bool board_check_new_name(const Board *board, const char *name, GError **error);

/* Registers rows under the name of every target; the second also for the current target. */
void board_add_object_commands(Board *board, const Command *table, void *data);
void board_add_target_commands(Board *board, const Command *table, void *data);

/* Gives a new target those rows. */
void board_bind_target(BoardTarget *target);

/* The target that a call of such a row is for, and board_target_ready() of it. */
BoardTarget *board_call_target(const Call *call, GError **error);
Target *call_core(const Call *call, GError **error);

/* Makes a list the result: for each of `objects`, the string that its member at `offset` has. */
bool call_return_names(Call *call, const GPtrArray *objects, size_t offset);
