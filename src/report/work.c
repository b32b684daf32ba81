/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/work.h"

#include "report/table.h"

#include <math.h>

Duration duration(double seconds)
{
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    size_t unit = 0;
    for (; seconds != 0 && fabs(seconds) < 1 && unit + 1 < G_N_ELEMENTS(units); unit++)
        seconds *= 1000;
    int decimals = fabs(seconds) < 10 ? 3 : fabs(seconds) < 100 ? 2 : 1;
    Duration result;
    g_snprintf(result.text, sizeof result.text, "%.*f %s", decimals, seconds, units[unit]);
    return result;
}

static double mean_seconds(const Work *work)
{
    return to_seconds(work->total.time) / work->total.units;
}

static bool has_counted(const Watch *watch)
{
    return watch_is_counter(watch) && watch->increase.total.units > 0 &&
           watch->increase.total.time > 0;
}

static void render_watch(GString *out, const Watch *watch, const TextStyle *style)
{
    if (watch->readings == 0) {
        append_line(out, style, INK_PLAIN, "%s: never read", watch->name);
        return;
    }
    int digits = watch->kind == WATCH_FLOAT ? 6 : 20;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: first %.*Lg, last %.*Lg, min %.*Lg, max %.*Lg", watch->name, digits,
                    watch_number(watch, watch->first), digits, watch_number(watch, watch->last),
                    digits, watch_number(watch, watch->min), digits,
                    watch_number(watch, watch->max));
    if (has_counted(watch))
        g_string_append_printf(text, "; up by %s, one in %s",
                               grouped(watch->increase.total.units).text,
                               duration(mean_seconds(&watch->increase)).text);
    append_line(out, style, INK_PLAIN, "%s", text->str);
}

void render_work(GString *out, const Summary *summary, const TextStyle *style)
{
    const Passes *passes = summary->passes;
    uint64_t count = passes->work.total.units;
    if (count == 1)
        append_line(out, style, INK_PLAIN, "1 pass of %s",
                    duration(to_seconds(passes->longest)).text);
    else if (count > 1)
        append_line(out, style, INK_PLAIN, "%s passes: shortest %s, mean %s, longest %s",
                    grouped(count).text, duration(to_seconds(passes->shortest)).text,
                    duration(mean_seconds(&passes->work)).text,
                    duration(to_seconds(passes->longest)).text);
    for (unsigned i = 0; i < summary->watches->len; i++)
        render_watch(out, g_ptr_array_index(summary->watches, i), style);
}

static json_t *json_value(const Watch *watch, uint64_t value)
{
    long double number = watch->readings > 0 ? watch_number(watch, value) : NAN;
    bool integer = watch->kind != WATCH_FLOAT && number < 0x1p63L;
    return integer ? json_integer((json_int_t)number) : json_measure((double)number);
}

static json_t *json_watch(const Watch *watch)
{
    json_t *object =
        json_pack("{so so so so so}", "name", json_text(watch->name), "first",
                  json_value(watch, watch->first), "last", json_value(watch, watch->last), "min",
                  json_value(watch, watch->min), "max", json_value(watch, watch->max));
    if (has_counted(watch))
        json_object_set_new(object, "increase", json_integer(watch->increase.total.units));
    return object;
}

void set_work(json_t *object, const Summary *summary)
{
    const Passes *passes = summary->passes;
    if (passes->work.total.units > 0)
        json_object_set_new(
            object, "passes",
            json_pack("{sI sf sf sf}", "count", (json_int_t)passes->work.total.units, "shortest",
                      to_seconds(passes->shortest), "mean", mean_seconds(&passes->work), "longest",
                      to_seconds(passes->longest)));
    if (summary->watches->len == 0)
        return;
    json_t *watched = json_array();
    for (unsigned i = 0; i < summary->watches->len; i++)
        json_array_append_new(watched, json_watch(g_ptr_array_index(summary->watches, i)));
    json_object_set_new(object, "watched", watched);
}
