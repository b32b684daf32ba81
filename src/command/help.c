/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/help.h"

#include "command/registry.h"

#define HELP_INDENT "      "
#define HELP_WIDTH 79

enum {
    ONLY_USAGE,
    WITH_HELP
};

static void append_wrapped(GString *out, const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    size_t column = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        bool fits = column > 0 && column + 1 + strlen(*word) <= HELP_WIDTH;
        column = (fits ? column + 1 : strlen(HELP_INDENT)) + strlen(*word);
        g_string_append_printf(out, "%s%s", fits ? " " : "\n" HELP_INDENT, *word);
    }
}

static void print_entry(Call *call, const CommandName *name)
{
    static const char *const stage_notes[] = {
        [STAGE_ANY] = "", [STAGE_CONFIG] = "(before init)", [STAGE_EXEC] = "(after init)"};
    g_autoptr(GString) entry = g_string_new(NULL);
    command_name_append_synopsis(name, entry);
    if (call->command->variant == WITH_HELP && name->help) {
        Stage stage = name->command ? name->command->stage : STAGE_ANY;
        g_autofree char *text = g_strconcat(name->help, " ", stage_notes[stage], NULL);
        append_wrapped(entry, text);
    }
    call_print(call, "%s", entry->str);
}

static bool is_named(const CommandName *name, const char *topic)
{
    return g_str_has_prefix(name->name, topic) && strchr(" ", name->name[strlen(topic)]);
}

static bool mentions(const CommandName *name, const char *topic)
{
    return !name->of_object &&
           (strstr(name->name, topic) || (name->help && strstr(name->help, topic)));
}

static bool print_matches(Call *call, bool (*matches)(const CommandName *, const char *),
                          const char *topic)
{
    g_autoptr(GPtrArray) names = registry_list(session_registry(call->session), "");
    for (unsigned i = 0; i < names->len; i++) {
        if (matches(names->pdata[i], topic))
            print_entry(call, names->pdata[i]);
    }
    return call->printed->len > 0;
}

static bool handle_help(Call *call, GError **error)
{
    g_autofree char *words = g_strjoinv(" ", (char **)call->argv);
    const char *topic = registry_spelling(session_registry(call->session), words);
    return print_matches(call, is_named, topic) || print_matches(call, mentions, topic) ||
           fail(error, ERROR_INVALID, "no command matches '%s'", topic);
}

static bool handle_add_text(Call *call, G_GNUC_UNUSED GError **error)
{
    CommandName *name = registry_add(session_registry(call->session), call->argv[0]);
    char **text = call->command->variant == WITH_HELP ? &name->help : &name->usage;
    g_free(*text);
    *text = g_strdup(call->argv[1]);
    return true;
}

static bool handle_mode(Call *call, G_GNUC_UNUSED GError **error)
{
    return call_return(call, "%s", session_board(call->session)->initialized ? "exec" : "config");
}

static const Command commands[] = {
    {"add_help_text", "COMMAND TEXT", "Describe a procedure for help.", 2, 2, STAGE_ANY,
     handle_add_text, WITH_HELP},
    {"add_usage_text", "COMMAND TEXT", "Describe a procedure's arguments for help and usage.", 2, 2,
     STAGE_ANY, handle_add_text, ONLY_USAGE},
    {"command mode", "", "Return config before init, and exec after it.", 0, 0, STAGE_ANY,
     handle_mode, 0},
    {"help", "[WORD...]", "Describe the commands of that name, or else those that mention it.", 0,
     ANY_COUNT, STAGE_ANY, handle_help, WITH_HELP},
    {"usage", "[WORD...]", "Like help, but show only the arguments.", 0, ANY_COUNT, STAGE_ANY,
     handle_help, ONLY_USAGE},
    {0},
};

void help_commands_register(Session *session)
{
    command_register(session, commands, NULL);
}

GStrv help_complete(Session *session, const char *start)
{
    g_autoptr(GPtrArray) names = registry_list(session_registry(session), start);
    g_autoptr(GStrvBuilder) candidates = g_strv_builder_new();
    g_autofree char *last = NULL;
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = ((CommandName *)names->pdata[i])->name;
        if (last && is_named(names->pdata[i], last))
            continue;
        g_free(last);
        last = g_strndup(name, strlen(start) + strcspn(name + strlen(start), " "));
        g_strv_builder_add(candidates, last);
    }
    return g_strv_builder_end(candidates);
}
