/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/scripts.h"

#include "command/interp.h"

#include <stdlib.h>

#define MAX_NESTING 256
#define UTF8_BOM "\xef\xbb\xbf"

struct Scripts {
    GPtrArray *folders; /* in the order of search; ours is always the last */
    unsigned preferred; /* how many came from -s */
};

static void add_openocd_folders(GPtrArray *folders)
{
    /* Relative to the program: as `make install` lays it out, and as xPack does. */
    static const char *const places[] = {"../../share/openocd/site", "../../share/openocd/scripts",
                                         "../../openocd/scripts"};
    g_autofree char *on_path = g_find_program_in_path("openocd");
    g_autofree char *program = on_path ? realpath(on_path, NULL) : NULL;
    for (size_t i = 0; program && i < G_N_ELEMENTS(places); i++)
        g_ptr_array_add(folders, g_canonicalize_filename(places[i], program));
}

static GPtrArray *standard_folders(void)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    const char *from_environment = g_getenv("OPENOCD_SCRIPTS");
    if (from_environment)
        g_ptr_array_add(folders, g_strdup(from_environment));
    g_ptr_array_add(folders, g_build_filename(g_get_user_config_dir(), "openocd", NULL));
    g_ptr_array_add(folders, g_build_filename(g_get_home_dir(), ".openocd", NULL));
    add_openocd_folders(folders);
    g_ptr_array_add(folders, g_strdup(PKGDATADIR "/scripts"));
    return folders;
}

void scripts_prefer_folder(Scripts *scripts, const char *folder)
{
    g_ptr_array_insert(scripts->folders, scripts->preferred++, g_strdup(folder));
}

/* Not only regular files: a config may come through a pipe. */
static bool is_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

static char *find_script(const Scripts *scripts, const char *name, GError **error)
{
    if (is_file(name))
        return g_strdup(name);
    for (unsigned i = 0; i < scripts->folders->len; i++) {
        g_autofree char *path = g_build_filename(scripts->folders->pdata[i], name, NULL);
        if (is_file(path))
            return g_steal_pointer(&path);
    }
    error_set(error, ERROR_INVALID, "Can't find %s", name);
    return NULL;
}

bool scripts_have(const Scripts *scripts, const char *name)
{
    g_autofree char *path = find_script(scripts, name, NULL);
    return path != NULL;
}

static bool check_nesting(const char *script, GError **error)
{
    unsigned depth = 0;
    for (const char *c = script; (c = strpbrk(c, "[{(]})\\")); c++) {
        if (*c == '\\')
            c += c[1] != '\0';
        else if (strchr("]})", *c))
            depth -= depth > 0;
        else if (++depth > MAX_NESTING)
            return fail(error, ERROR_INVALID, "brackets nest more than %d deep", MAX_NESTING);
    }
    return true;
}

static void normalize(char *text)
{
    const char *from = g_str_has_prefix(text, UTF8_BOM) ? text + strlen(UTF8_BOM) : text;
    for (; *from; from++) {
        if (*from != '\r')
            *text++ = *from;
        else if (from[1] != '\n')
            *text++ = '\n';
    }
    *text = '\0';
}

bool script_prepare(char *text, GError **error)
{
    normalize(text);
    return check_nesting(text, error);
}

static bool read_script(const char *path, char **text, GError **error)
{
    size_t size;
    if (!g_file_get_contents(path, text, &size, error))
        return false;
    if (strlen(*text) != size)
        return fail(error, ERROR_INVALID,
                    "%s is not a script: it has NUL bytes. If it is UTF-16, save it as UTF-8",
                    path);
    return script_prepare(*text, error) || fail_within(error, "%s: ", path);
}

enum {
    AT_CALLERS_LEVEL,
    AT_GLOBAL_LEVEL
};

static bool handle_source(Call *call, GError **error)
{
    g_autofree char *path = find_script(call->data, call->argv[0], error);
    g_autofree char *text = NULL;
    if (!path || !read_script(path, &text, error))
        return false;

    g_debug("reading %s", path);
    bool global = call->command->variant == AT_GLOBAL_LEVEL;
    return call_pass_on(call, interp_run_file(call->interp, path, text, global));
}

static bool handle_find(Call *call, GError **error)
{
    g_autofree char *path = find_script(call->data, call->argv[0], error);
    return path && call_return(call, "%s", path);
}

static bool handle_add_folder(Call *call, G_GNUC_UNUSED GError **error)
{
    Scripts *scripts = call->data;
    g_ptr_array_insert(scripts->folders, scripts->folders->len - 1, g_strdup(call->argv[0]));
    return true;
}

static const Command commands[] = {
    {"add_script_search_dir", "FOLDER", "Search this folder for scripts, after the standard ones.",
     1, 1, STAGE_ANY, handle_add_folder, 0},
    {"find", "FILE", "Return the path of a file in the script folders.", 1, 1, STAGE_ANY,
     handle_find, 0},
    {"script", "FILE", "Find a script and run it at global level, as -f does.", 1, 1, STAGE_ANY,
     handle_source, AT_GLOBAL_LEVEL},
    {"source", "FILE", "Find a script and run it.", 1, 1, STAGE_ANY, handle_source,
     AT_CALLERS_LEVEL},
    {0},
};

static void scripts_free(void *pointer)
{
    Scripts *scripts = pointer;
    g_ptr_array_unref(scripts->folders);
    g_free(scripts);
}

Scripts *scripts_new(Session *session)
{
    Scripts *scripts = g_new0(Scripts, 1);
    scripts->folders = standard_folders();
    command_register(session, commands, scripts);
    session_adopt(session, scripts, scripts_free);
    return scripts;
}
