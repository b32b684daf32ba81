/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ranking of the last few seconds, live. Each interval takes the samples out of the profiler,
 * and the oldest interval is dropped, so neither time nor memory grows with the length of the run.
 */
#include "cli/live.h"
#include "cli/output.h"
#include "cli/screen.h"
#include "cli/subcommands.h"
#include "report/match.h"
#include "report/table.h"

#include <math.h>

#define DEFAULT_INTERVAL SECOND
#define DEFAULT_WINDOW (5 * SECOND)
#define MAX_INTERVALS 1000
#define NOTICE_TIME (5 * SECOND)
#define KEYS "q quit   v next view   r restart"

/* Around the rows of a table: a blank line, the headings, the remainder and the footer. */
#define FRAME_LINES 4

static const Synopsis synopsis = {
    "[--elf ELF] [--by VIEW] [FLAG...]",
    "Shows where the time goes right now, and reads the ELF again when it is rebuilt.\n"
    "Into a pipe it prints plain snapshots. Keys: " KEYS ".\n",
    0,
    0,
};

typedef struct {
    Live live;
    Nanoseconds interval, window;

    GQueue intervals; /* Profile, newest first */
    Screen *screen;   /* NULL in a pipe, and until there is something to show */
    Client log_follower;
    char *notice; /* the last line of the log, which the screen would cover */
    Nanoseconds notice_time;
    GError *elf_failure; /* why a changed ELF cannot be read yet */
    GError *failure;
} Top;

static bool set_time(void *object, const OptionValue *value, GError **error)
{
    return parse_duration(value->text, G_STRUCT_MEMBER_P(object, value->option->variant), error);
}

static const Option top_options[] = {
    {"-interval", "SECONDS", set_time, NULL, "time between updates; 1 by default",
     offsetof(Top, interval)},
    {"-window", "SECONDS", set_time, NULL, "how far back the ranking reaches; 5 by default",
     offsetof(Top, window)},
    {0},
};

static Session *session_of_top(const Top *top)
{
    return top->live.setup->session;
}

static void quit(const Top *top)
{
    session_console(session_of_top(top))->interrupted = true;
}

static void keep_intervals(Top *top, unsigned count)
{
    while (top->intervals.length > count)
        profile_free(g_queue_pop_tail(&top->intervals));
}

static void take_interval(Top *top)
{
    Profiler *profiler = profiling_profiler(top->live.profiling);
    g_queue_push_head(&top->intervals, profiler_take(profiler, top->live.symbols));
    keep_intervals(top, MAX(llround((double)top->window / top->interval), 1));
}

/* A file that is missing or half written is tried again next time. */
static void follow_rebuild(Top *top)
{
    Live *live = &top->live;
    g_clear_error(&top->elf_failure);
    if (!symbols_outdated(live->symbols))
        return;
    Symbols *fresh = elf_list_open(&live->settings.elves, &top->elf_failure);
    if (!fresh)
        return;
    symbols_free(live->symbols);
    live->symbols = fresh;
    keep_intervals(top, 1); /* the older ones are of the older firmware */
    g_message("the ELF has changed, and was read again");
}

static void render_warnings(GString *out, const Top *top, const TextStyle *style)
{
    g_auto(GStrv) warnings = symbol_warnings(top->intervals.head->data, top->live.symbols);
    for (char **warning = warnings; *warning; warning++)
        append_line(out, style, INK_YELLOW, "%s", *warning);
    if (top->elf_failure)
        append_line(out, style, INK_YELLOW, "keeping the old names: %s", top->elf_failure->message);
}

static unsigned count_lines(const GString *text)
{
    unsigned lines = 0;
    for (const char *next = text->str; *next; next++)
        lines += *next == '\n';
    return lines;
}

/* With `height`, leaves out the rows that would not fit into so many lines. */
static void render_window(GString *out, const Top *top, TextStyle style, unsigned height)
{
    g_autoptr(Profile) sum = profile_new();
    for (const GList *link = top->intervals.tail; link; link = link->prev)
        profile_merge(sum, link->data);
    render_warnings(out, top, &style);

    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = report_query(sum, top->live.symbols, top->live.ranking.view,
                                            &top->live.ranking.query, &error);
    if (!report) {
        append_line(out, &style, INK_RED, "%s", error->message);
        return;
    }
    render_summary(out, &report->summary, &style);
    if (height) {
        unsigned room = MAX((int)(height - count_lines(out) - FRAME_LINES), 1);
        style.top = rows_to_show(room, style.top);
    }
    render_rows(out, report, &style);
}

static void draw(void *context)
{
    const Top *top = context;
    ScreenSize size = screen_size();
    TextStyle style = output_style(top->live.ranking.top, false);
    style.top = top->live.ranking.top; /* the screen is the limit */
    style.width = size.columns;

    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GString) footer = g_string_new(NULL);
    render_window(body, top, style, size.lines);
    bool has_news = top->notice && clock_now() - top->notice_time < NOTICE_TIME;
    append_line(footer, &style, has_news ? INK_CYAN : INK_DIM, "%s", has_news ? top->notice : KEYS);
    screen_draw(body->str, footer->str);
}

static void print_snapshot(Top *top)
{
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned rows =
        top->live.ranking.top == ROWS_NOT_CHOSEN ? DEFAULT_TOP_ROWS : top->live.ranking.top;
    render_window(text, top, output_style(rows, false), 0);
    g_string_append_c(text, '\n');
    if (!top->failure && !output_text(text, &top->failure))
        quit(top);
}

static const char *view_after(const char *view)
{
    g_auto(GStrv) names = view_names();
    for (char **name = names; name[1]; name++)
        if (g_str_equal(*name, view ? view : DEFAULT_VIEW))
            return g_intern_string(name[1]);
    return g_intern_string(names[0]);
}

static void press_key(char key, void *context)
{
    Top *top = context;
    if (key == 'q')
        quit(top);
    else if (key == 'v')
        top->live.ranking.view = view_after(top->live.ranking.view);
    else if (key == 'r')
        keep_intervals(top, 1);
    draw(top);
}

static void note_log(Client *follower, const char *text)
{
    Top *top = follower->context;
    g_free(top->notice);
    top->notice = g_strchomp(g_strdup(text));
    top->notice_time = clock_now();
}

static gboolean update(void *context)
{
    static const ScreenEvents events = {draw, press_key};
    Top *top = context;
    take_interval(top);
    follow_rebuild(top);
    if (!top->screen && screen_available()) {
        top->screen = screen_new(&events, top);
        session_follow_log(session_of_top(top), &top->log_follower);
    }
    if (top->screen)
        draw(top);
    else
        print_snapshot(top);
    return G_SOURCE_CONTINUE;
}

/* The last ranking stays behind in the terminal, and ends the snapshots in a pipe. */
static void finish(Top *top)
{
    if (top->screen) {
        session_unfollow_log(session_of_top(top), &top->log_follower);
        screen_free(top->screen);
    }
    take_interval(top);
    print_snapshot(top);
}

static bool watch(Top *top, GError **error)
{
    Live *live = &top->live;
    if (top->window / top->interval > MAX_INTERVALS)
        return fail(error, ERROR_UNSUPPORTED,
                    "the window spans more than the limit of %d intervals", MAX_INTERVALS);
    advise_on_names(live->symbols);

    session_console(session_of_top(top))->progress = NULL;
    unsigned timer = g_timeout_add(MIN(top->interval / MILLISECOND, UINT_MAX), update, top);
    g_autoptr(GError) cut_short = NULL;
    bool started = profiling_record(live->profiling, &live->settings, &cut_short, error);
    g_source_remove(timer);
    if (!started)
        return false;
    finish(top);

    /* A reader such as head(1) may leave when it has seen enough. */
    bool unwritten =
        top->failure && !g_error_matches(top->failure, G_FILE_ERROR, G_FILE_ERROR_PIPE);
    if (cut_short || unwritten)
        g_propagate_error(error, g_error_copy(cut_short ? cut_short : top->failure));
    return !cut_short && !unwritten;
}

static void top_clear(Top *top)
{
    keep_intervals(top, 0);
    g_free(top->notice);
    g_clear_error(&top->elf_failure);
    g_clear_error(&top->failure);
    live_clear(&top->live);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Top, top_clear)

int top_main(int argc, char **argv)
{
    g_auto(Top) top = {
        .interval = DEFAULT_INTERVAL,
        .window = DEFAULT_WINDOW,
        .log_follower = {.write = note_log, .context = &top},
    };
    const FlagSet sets[] = {{top_options, &top, NULL}, {0}};
    g_autoptr(GError) error = NULL;
    if (live_parse(&top.live, argc, argv, &synopsis, sets, &error) &&
        live_open(&top.live, 0, &error))
        watch(&top, &error);
    return setup_conclude(top.live.setup, error);
}
