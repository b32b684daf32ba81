/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output.h"

#include "cli/invocation.h"
#include "cli/screen.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static bool add_output(void *outputs, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(outputs, (char *)value->text);
    return true;
}

static const Option output_options[] = {
    {"-output", "FILE", add_output, NULL,
     "*.pb.gz, *.html, *.folded, *.json, *.txt, *.callgrind, - or else gmon; may be repeated", 0},
    {0},
};

FlagSet output_flags(GPtrArray *paths)
{
    return (FlagSet){output_options, paths, "o"};
}

static bool set_range(void *object, const OptionValue *value, GError **error)
{
    SaveOptions *options = object;
    g_auto(GStrv) ends = g_strsplit(value->text, "-", -1);
    if (g_strv_length(ends) != 2)
        return fail(error, ERROR_INVALID, "--range must be START-END, not '%s'", value->text);
    options->ranged = true;
    return parse_unsigned(ends[0], "START", 0, UINT64_MAX, &options->start, error) &&
           parse_unsigned(ends[1], "END", 0, UINT64_MAX, &options->end, error);
}

FlagSet range_flags(SaveOptions *save)
{
    static const Option options[] = {
        {"-range", "START-END", set_range, NULL,
         "save only the addresses from START to just below END", 0},
        {0},
    };
    return (FlagSet){options, save, NULL};
}

FlagSet json_flags(bool *json)
{
    static const Option options[] = {
        {"-json", NULL, option_set_true, NULL, "print JSON instead of a table", 0},
        {0},
    };
    return (FlagSet){options, json, NULL};
}

TextStyle output_style(unsigned top, bool json)
{
    bool terminal = isatty(STDOUT_FILENO) && !json;
    if (top == ROWS_NOT_CHOSEN)
        top = terminal ? DEFAULT_TOP_ROWS : ALL_ROWS;
    const char *no_color = g_getenv("NO_COLOR");
    bool plain = (no_color && *no_color) || g_strcmp0(g_getenv("TERM"), "dumb") == 0;
    return (TextStyle){.top = top,
                       .columns = terminal ? screen_size().columns : 0,
                       .terminal = terminal && !plain};
}

bool output_text(const GString *text, GError **error)
{
    if (fwrite(text->str, 1, text->len, stdout) == text->len && fflush(stdout) == 0)
        return true;
    int cause = errno;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
                "cannot write to standard output: %s", g_strerror(cause));
    return false;
}

void advise_on_names(const Symbols *symbols)
{
    if (symbols_empty(symbols))
        g_message("give the firmware with --elf to see functions instead of addresses");
}

bool output_json(json_t *json, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_json(text, json);
    json_decref(json);
    return output_text(text, error);
}

bool output_ranking(const Profile *profile, Symbols *symbols, const RankingOptions *ranking,
                    unsigned default_rows, bool json, GError **error)
{
    g_autoptr(Report) report =
        report_query(profile, symbols, ranking->view, &ranking->query, error);
    if (!report)
        return false;
    unsigned top = ranking->top;
    if (top == ROWS_NOT_CHOSEN && !json)
        top = report->focus ?: default_rows;
    TextStyle style = output_style(top, json);
    if (json) {
        json_t *object = render_json(report, style.top);
        add_warnings(object, profile, symbols);
        return output_json(object, error);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    render_text(text, report, &style);
    return output_text(text, error);
}
