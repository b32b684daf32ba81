/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One page that works offline: the files in page/, with the profile in them as JSON. */
#include "format/encoders.h"

#include "format/call_tree.h"
#include "format/excerpts.h"
#include "report/render.h"
#include "report/view.h"

#define DATA_MARK "@DATA@"
#define MAX_ROWS 5000 /* of each view */
#define DIGITS 9

static const unsigned char page[] = {
#include "format/page.inc"
    '\0',
};

/* What `report --json` prints, and how many rows there were before the cut. */
static json_t *view_json(const Report *report)
{
    json_t *view = render_json(report, MAX_ROWS);
    json_object_set_new(view, "count", json_integer(report->rows->len));
    return view;
}

/* Adds every other view that the profile and its symbols allow, and that has something to rank. */
static void add_views(json_t *data, const Report *first, const Profile *profile,
                      const SaveOptions *options)
{
    g_auto(GStrv) names = view_names();
    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, first->view->name))
            continue;
        g_autoptr(Report) report =
            report_query(profile, options->symbols, *name, &options->query, NULL);
        if (report && report->rows->len > 1 && !report->view->has_calls)
            json_array_append_new(json_object_get(data, "views"), view_json(report));
        if (report && g_str_equal(*name, "line"))
            json_object_set_new(data, "excerpts", excerpts_json(report, options->symbols));
    }
}

/* Each node is [parent or -1, name, own seconds]. */
static json_t *flame_json(const Profile *profile, Symbols *symbols)
{
    g_autoptr(Namer) namer = namer_new(profile, symbols);
    g_autoptr(GPtrArray) tree = call_tree_new(namer);

    json_t *names = json_array(), *nodes = json_array();
    for (unsigned i = 0; i < namer->routines->len; i++) {
        const Routine *routine = g_ptr_array_index(namer->routines, i);
        json_array_append_new(names, json_text(routine->name));
    }
    for (unsigned i = 0; i < tree->len; i++) {
        const CallNode *node = g_ptr_array_index(tree, i);
        int parent = node->parent ? (int)node->parent->index : -1;
        json_array_append_new(
            nodes, json_pack("[i i f]", parent, node->routine->index, to_seconds(node->time)));
    }
    return json_pack("{so so}", "names", names, "nodes", nodes);
}

/* The lines of the text heading that the page has no tile for. */
static json_t *notes_json(const Summary *summary)
{
    g_autoptr(GString) text = g_string_new(NULL);
    render_selection(text, summary, &(TextStyle){0});
    render_notes(text, summary, &(TextStyle){0});
    return json_string(text->str);
}

/* Without a '<', no name can end the script element that holds the data. */
static void append_script_data(GString *out, const json_t *data)
{
    g_autofree char *text = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    for (const char *next = text; *next; next++) {
        if (*next == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *next);
    }
}

GBytes *html_encode(const Profile *profile, const SaveOptions *options, GError **error)
{
    Symbols *symbols = options->symbols;
    g_autoptr(Report) report = report_query(profile, symbols, NULL, &options->query, error);
    if (!report)
        return NULL;

    const char *elf = first_elf(symbols);
    g_autofree char *title = g_path_get_basename(elf ? elf : profile_core(profile, 0)->name);
    json_auto_t *data =
        json_pack("{so si s[o] s[] so}", "title", json_text(title), "cores", profile->cores->len,
                  "views", view_json(report), "excerpts", "flame", flame_json(profile, symbols));
    add_views(data, report, profile, options);
    json_object_set_new(data, "notes", notes_json(&report->summary));
    add_warnings(data, profile, symbols);

    const char *text = (const char *)page, *mark = strstr(text, DATA_MARK);
    GString *out = g_string_new_len(text, mark - text);
    append_script_data(out, data);
    g_string_append(out, mark + strlen(DATA_MARK));
    return g_string_free_to_bytes(out);
}
