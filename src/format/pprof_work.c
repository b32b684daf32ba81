/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Passes and watched variables in the comment of a pprof file. */
#include "format/pprof.h"

#include "format/intake.h"

#include <jansson.h>

#define MAX_WATCHES 256
#define MAX_UNITS (INT64_C(1) << 62)

static const char *const kind_names[] = {
    [WATCH_UNSIGNED] = "unsigned",
    [WATCH_SIGNED] = "signed",
    [WATCH_FLOAT] = "float",
};

static json_t *encode_batches(const Work *work)
{
    json_t *batches = json_array();
    for (unsigned i = 0; i < work->used; i++)
        json_array_append_new(batches, json_pack("[I I]", (json_int_t)work->batches[i].units,
                                                 (json_int_t)work->batches[i].time));
    return batches;
}

static json_t *encode_watch(const Watch *watch)
{
    g_autofree char *name = g_utf8_make_valid(watch->name, -1);
    return json_pack(
        "{ss ss si sI s[I I I I] so sb sb}", "name", name, "kind", kind_names[watch->kind], "bits",
        watch->bits, "readings", (json_int_t)watch->readings, "values", (json_int_t)watch->first,
        (json_int_t)watch->last, (json_int_t)watch->min, (json_int_t)watch->max, "batches",
        encode_batches(&watch->increase), "decreased", watch->decreased, "partial", watch->partial);
}

void extras_encode_work(Extras *extras, const Profile *profile)
{
    const Passes *passes = &profile->passes;
    if (passes->work.used > 0)
        json_object_set_new(extras, "passes",
                            json_pack("{sI sI so sb}", "shortest", (json_int_t)passes->shortest,
                                      "longest", (json_int_t)passes->longest, "batches",
                                      encode_batches(&passes->work), "partial", passes->partial));
    if (profile->watches->len == 0)
        return;
    json_t *watched = json_array();
    for (unsigned i = 0; i < profile->watches->len; i++)
        json_array_append_new(watched, encode_watch(g_ptr_array_index(profile->watches, i)));
    json_object_set_new(extras, "watched", watched);
}

static bool decode_batches(json_t *batches, Work *work)
{
    for (size_t i = 0; i < json_array_size(batches); i++) {
        json_int_t units, time;
        if (json_unpack(json_array_get(batches, i), "[I I]", &units, &time) != 0 ||
            (uint64_t)units > MAX_UNITS - work->total.units ||
            (uint64_t)time > MAX_TIME - work->total.time)
            return false;
        work_add(work, units, time);
    }
    return true;
}

static bool decode_passes(json_t *json, Passes *passes)
{
    json_int_t shortest, longest;
    json_t *batches;
    int partial;
    if (json_unpack(json, "{sI sI so sb}", "shortest", &shortest, "longest", &longest, "batches",
                    &batches, "partial", &partial) != 0)
        return false;
    *passes = (Passes){.shortest = shortest, .longest = longest, .partial = partial};
    return shortest >= 0 && shortest <= longest && decode_batches(batches, &passes->work);
}

static bool decode_watch(json_t *json, Profile *profile)
{
    const char *name, *kind_name;
    json_int_t bits, readings, first, last, min, max;
    json_t *batches;
    int decreased, partial;
    if (json_unpack(json, "{ss ss sI sI s[I I I I] so sb sb}", "name", &name, "kind", &kind_name,
                    "bits", &bits, "readings", &readings, "values", &first, &last, &min, &max,
                    "batches", &batches, "decreased", &decreased, "partial", &partial) != 0)
        return false;
    WatchKind kind = 0;
    while (kind < G_N_ELEMENTS(kind_names) && !g_str_equal(kind_names[kind], kind_name))
        kind++;
    if (kind == G_N_ELEMENTS(kind_names) || bits < 1 || bits > 64)
        return false;

    Watch *watch = profile_watch(profile, name, kind, bits);
    watch->readings = readings;
    watch->first = first;
    watch->last = last;
    watch->min = min;
    watch->max = max;
    watch->decreased = decreased;
    watch->partial = partial;
    return decode_batches(batches, &watch->increase);
}

bool extras_decode_work(Extras *extras, Profile *profile)
{
    json_t *passes = json_object_get(extras, "passes");
    if (passes && !decode_passes(passes, &profile->passes))
        return false;
    json_t *watched = json_object_get(extras, "watched");
    for (size_t i = 0; i < json_array_size(watched); i++)
        if (i == MAX_WATCHES || !decode_watch(json_array_get(watched, i), profile))
            return false;
    return true;
}
