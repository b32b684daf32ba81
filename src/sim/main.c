/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ocdprof-sim: a board and its debug probe. */
#include "sim/connector.h"
#include "sim/control.h"
#include "sim/options.h"

#include <locale.h>

/* `context` holds the state of each of `front_ends`. */
static void set_plugged(void *context, bool plugged)
{
    GPtrArray *states = context;
    for (unsigned i = 0; i < states->len; i++)
        front_ends[i]->set_plugged(states->pdata[i], plugged);
}

static bool serve(const Bench *bench, Board *board, GPtrArray *states, GError **error)
{
    for (unsigned i = 0; i < states->len; i++) {
        if (!front_ends[i]->start(states->pdata[i], bench, error))
            return false;
    }
    puts("ready");
    fflush(stdout);

    g_autoptr(Injector) injector = injector_new(board, set_plugged, states);
    control_run(board, injector);
    return true;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");

    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_autoptr(GPtrArray) states = g_ptr_array_new();
    for (unsigned i = 0; front_ends[i]; i++)
        g_ptr_array_add(states, front_ends[i]->create(group));

    g_autoptr(GError) error = NULL;
    g_autoptr(Board) board = NULL;
    Options options;
    Bench bench;
    if (options_parse(&options, group, argc, argv, &error))
        board = board_new(options.model, &options.board, &error);
    if (board) {
        bench = (Bench){wire_new(board, options.wire_hertz), &board->timeline, board->breaches,
                        options.probe};
        serve(&bench, board, states, &error);
    }

    for (unsigned i = 0; i < states->len; i++)
        front_ends[i]->destroy(states->pdata[i]);
    if (error)
        g_printerr("ocdprof-sim: %s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
