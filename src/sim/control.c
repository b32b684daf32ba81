/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/control.h"

#include "base/bytes.h"
#include "base/number.h"

#include <gio/gunixinputstream.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    /* In real time the cores run this often, so that no request finds them far behind. */
    PACE_MILLISECONDS = 5,
    LONGEST_RUN_MICROSECONDS = 60 * G_USEC_PER_SEC,
};

typedef struct {
    Board *board;
    Injector *injector;
    GDataInputStream *input;
    GMainLoop *loop;
} Control;

typedef struct {
    const char *name, *usage;
    unsigned fewest, most; /* arguments */
    bool (*handler)(Control *control, char **arguments, json_t *reply, GError **error);
} Command;

static bool handle_truth(Control *control, char **arguments G_GNUC_UNUSED, json_t *reply,
                         GError **error G_GNUC_UNUSED)
{
    json_object_update_new(reply, board_truth(control->board));
    return true;
}

static bool handle_clear(Control *control, char **arguments G_GNUC_UNUSED,
                         json_t *reply G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    board_clear_truth(control->board);
    return true;
}

static bool handle_run(Control *control, char **arguments, json_t *reply G_GNUC_UNUSED,
                       GError **error)
{
    uint64_t microseconds;
    if (!parse_unsigned(arguments[0], "the time", 0, LONGEST_RUN_MICROSECONDS, &microseconds,
                        error))
        return false;

    Timeline *timeline = &control->board->timeline;
    timeline->now += microseconds * MICROSECOND;
    /* In real time this is a leap, which the wall clock has to make too. */
    timeline->epoch_us -= microseconds;
    board_catch_up(control->board);
    return true;
}

static bool handle_peek(Control *control, char **arguments, json_t *reply, GError **error)
{
    uint64_t address;
    if (!parse_unsigned(arguments[0], "the address", 0, UINT64_MAX, &address, error))
        return false;
    const uint8_t *bytes = bus_bytes(control->board->bus, address, 4);
    if (!bytes)
        return fail(error, ERROR_INVALID, "there is no memory at 0x%08" PRIx64, address);
    json_object_set_new(reply, "value", json_integer(load_le(bytes, 4)));
    return true;
}

static bool handle_follow_tasks(Control *control, char **arguments, json_t *reply G_GNUC_UNUSED,
                                GError **error)
{
    uint64_t pointer, name_offset;
    if (!parse_unsigned(arguments[0], "the address", 0, UINT64_MAX, &pointer, error) ||
        !parse_unsigned(arguments[1], "the offset", 0, UINT32_MAX, &name_offset, error))
        return false;
    Core *core = control->board->cores->pdata[0];
    timesheet_follow_tasks(core->ledger->timesheet, control->board->bus, pointer, name_offset);
    return true;
}

static bool handle_interrupt(Control *control, char **arguments, json_t *reply G_GNUC_UNUSED,
                             GError **error)
{
    uint64_t number;
    if (!parse_unsigned(arguments[0], "the interrupt", 0, UINT16_MAX, &number, error))
        return false;
    Core *core = control->board->cores->pdata[0];
    if (!core->kind->raise_interrupt(core, number))
        return fail(error, ERROR_INVALID, "the core has no interrupt %" PRIu64, number);
    return true;
}

static bool handle_fault(Control *control, char **arguments, json_t *reply G_GNUC_UNUSED,
                         GError **error)
{
    uint64_t amount = 1, after = 0;
    if (arguments[1] && !parse_unsigned(arguments[1], "the amount", 0, UINT32_MAX, &amount, error))
        return false;
    if (arguments[1] && arguments[2] &&
        !parse_unsigned(arguments[2], "the number of transfers", 0, UINT64_MAX, &after, error))
        return false;
    return injector_add(control->injector, arguments[0], amount, after, error);
}

static const Command commands[] = {
    {"truth", "", 0, 0, handle_truth},
    {"clear", "", 0, 0, handle_clear},
    {"run", " MICROSECONDS", 1, 1, handle_run},
    {"peek", " ADDRESS", 1, 1, handle_peek},
    {"follow-tasks", " POINTER NAME_OFFSET", 2, 2, handle_follow_tasks},
    {"interrupt", " NUMBER", 1, 1, handle_interrupt},
    {"fault", " KIND [AMOUNT [AFTER]]", 1, 3, handle_fault},
};

static bool execute(Control *control, const char *line, json_t *reply, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, error))
        return false;

    unsigned count = g_strv_length(words) - 1;
    for (const Command *command = commands; command < commands + G_N_ELEMENTS(commands);
         command++) {
        if (!g_str_equal(words[0], command->name))
            continue;
        if (count < command->fewest || count > command->most)
            return fail(error, ERROR_INVALID, "usage: %s%s", command->name, command->usage);
        return command->handler(control, words + 1, reply, error);
    }
    return fail(error, ERROR_INVALID, "unknown command '%s'", words[0]);
}

static gboolean keep_pace(void *context)
{
    Board *board = context;
    if (!board->timeline.lockstep)
        timeline_reach(&board->timeline, timeline_wall(&board->timeline));
    board_catch_up(board);
    return G_SOURCE_CONTINUE;
}

static void answer(Control *control, const char *bytes)
{
    g_autofree char *line = g_strstrip(g_utf8_make_valid(bytes, -1));
    g_autoptr(GError) error = NULL;
    json_t *reply = json_object();

    keep_pace(control->board);
    if (!execute(control, line, reply, &error))
        json_object_set_new(reply, "error", json_string(error->message));
    json_dumpf(reply, stdout, 0);
    putchar('\n');
    fflush(stdout);
    json_decref(reply);
}

static void on_line(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *context)
{
    Control *control = context;
    g_autofree char *line =
        g_data_input_stream_read_line_finish(control->input, result, NULL, NULL);
    if (!line) {
        g_main_loop_quit(control->loop);
        return;
    }
    answer(control, line);
    g_data_input_stream_read_line_async(control->input, G_PRIORITY_DEFAULT, NULL, on_line, control);
}

void control_run(Board *board, Injector *injector)
{
    g_autoptr(GInputStream) standard_input = g_unix_input_stream_new(STDIN_FILENO, false);
    g_autoptr(GDataInputStream) input = g_data_input_stream_new(standard_input);
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
    Control control = {board, injector, input, loop};

    unsigned pace =
        board->timeline.lockstep ? 0 : g_timeout_add(PACE_MILLISECONDS, keep_pace, board);
    g_data_input_stream_read_line_async(input, G_PRIORITY_DEFAULT, NULL, on_line, &control);
    g_main_loop_run(loop);
    g_clear_handle_id(&pace, g_source_remove);
}
