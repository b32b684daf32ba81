/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The default report as a file. */
#include "format/encoders.h"

#include "report/match.h"
#include "report/printable.h"
#include "report/render.h"

GBytes *json_encode(const Profile *profile, const SaveOptions *options, GError **error)
{
    g_autoptr(Report) report =
        report_query(profile, options->symbols, NULL, &options->query, error);
    if (!report)
        return NULL;
    json_auto_t *json = render_json(report, ALL_ROWS);
    add_warnings(json, profile, options->symbols);
    GString *out = g_string_new(NULL);
    append_json(out, json);
    return g_string_free_to_bytes(out);
}

GBytes *text_encode(const Profile *profile, const SaveOptions *options, GError **error)
{
    g_autoptr(Report) report =
        report_query(profile, options->symbols, NULL, &options->query, error);
    if (!report)
        return NULL;
    GString *out = g_string_new(NULL);
    render_text(out, report, &(TextStyle){.top = ALL_ROWS});
    g_auto(GStrv) warnings = symbol_warnings(profile, options->symbols);
    for (char **warning = warnings; *warning; warning++) {
        g_autofree char *safe = printable(*warning);
        g_string_append_printf(out, "Warning: %s\n", safe);
    }
    return g_string_free_to_bytes(out);
}
