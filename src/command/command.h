/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands as rows of const tables. Dispatch, help and completion come from the rows. */
#pragma once

#include "base/error.h"

#include <jim.h>
#include <limits.h>

#define ANY_COUNT UINT_MAX

typedef struct Session Session;
typedef struct Command Command;

/* One invocation. It and its words last until the handler returns. */
typedef struct {
    Session *session;
    Jim_Interp *interp;
    const Command *command;
    const char *name; /* in full, with the object's */
    void *data;       /* as registered with the table */
    unsigned argc;    /* the words after the command's name */
    const char *const *argv;
    Jim_Obj *const *objects; /* the same words: for lists, and for scripts, which know their file */

    /* Set by the call_ functions below. */
    GString *printed;
    bool has_result;
    int completion;
} Call;

/* The result starts empty. After a failure it is what was printed, then the error's message. */
typedef bool (*CommandHandler)(Call *call, GError **error);

typedef enum {
    STAGE_ANY,
    STAGE_CONFIG, /* only until Board.initialized */
    STAGE_EXEC,   /* only from then on */
} Stage;

/* A table ends with {0}. */
struct Command {
    const char *name;  /* one or more words; the longest name that fits a call wins */
    const char *usage; /* of the arguments: "ADDRESS [COUNT]", or "" */
    const char *help;  /* a sentence or two; NULL keeps the row out of help */
    unsigned min_args, max_args;
    Stage stage;
    CommandHandler handler;
    int variant; /* tells apart the rows that share a handler */
};

/* Another spelling. It reaches the row itself, whatever a script redefines. Ends with {0}. */
typedef struct {
    const char *name;
    const char *command; /* the full name of a row or of a group; looked up at each call */
    bool deprecated;     /* says so when used */
} CommandAlias;

/* Tables and `data` must outlive the session. A row replaces an earlier one of the same name. */
void command_register(Session *session, const Command *table, void *data);
void command_register_aliases(Session *session, const CommandAlias *aliases);

/* Makes the rows subcommands of `object`, such as a target's name. May be repeated. */
void command_register_under(Session *session, const char *object, const Command *table, void *data);

/* Whether Tcl has a command or procedure of that one-word name. */
bool command_exists(Session *session, const char *name);

/* Adds a line to the result, which then ends in a newline, as in OpenOCD 0.12. */
void call_print(Call *call, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These set the result to a value, and return true: `return call_return(call, "%u", n);`. */
bool call_return(Call *call, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool call_return_object(Call *call, Jim_Obj *value);

/* Ends the call as the script that it evaluated ended: takes Jim's code, and returns true. */
bool call_pass_on(Call *call, int completion);

/* For a command whose stage depends on its arguments. */
bool call_check_stage(const Call *call, Stage stage, GError **error);

/* For arguments that the row's counts cannot rule out. Returns false. */
bool call_fail_usage(const Call *call, GError **error);
