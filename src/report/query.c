/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/query.h"

#include "base/number.h"
#include "report/exception_name.h"
#include "report/view.h"
#include "symbol/sites.h"

#include <math.h>

#define MOST_CHOICES_LISTED 20

static const char *const key_names[FILTER_KEY_COUNT + 1] = {
    [FILTER_TASK] = "task",
    [FILTER_EXCEPTION] = "exception",
    [FILTER_CORE] = "core",
    [FILTER_FUNCTION] = "function",
};

bool query_add_filter(Query *query, const char *text, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    if (g_strv_length(sides) != 2 || !*g_strstrip(sides[1]))
        return fail(error, ERROR_INVALID, "-only needs KEY=VALUE, such as task=main, not '%s'",
                    text);
    if (query->filter_count == MAX_FILTERS)
        return fail(error, ERROR_UNSUPPORTED, "more than the limit of %d filters", MAX_FILTERS);
    unsigned key;
    if (!parse_choice(g_strstrip(sides[0]), "the key of -only", key_names, &key, error))
        return false;
    query->filters[query->filter_count++] = (Filter){key, g_intern_string(sides[1])};
    return true;
}

bool query_filters_by(const Query *query, FilterKey key)
{
    for (unsigned i = 0; i < query->filter_count; i++)
        if (query->filters[i].key == key)
            return true;
    return false;
}

bool query_names_function(const Query *query, const char *function)
{
    for (unsigned i = 0; i < query->filter_count; i++)
        if (query->filters[i].key == FILTER_FUNCTION &&
            function_name_matches(function, query->filters[i].value))
            return true;
    return false;
}

static bool address_is_in(Symbols *symbols, uint64_t address, const char *wanted)
{
    Frames frames = symbols_frames_without_lines(symbols, address);
    for (unsigned i = 0; i < frames.count; i++)
        if (function_name_matches(frames.frame[i].function, wanted))
            return true;
    const Function *function = symbols_function(symbols, address);
    if (function)
        return g_str_equal(function->symbol, wanted);
    return frames.count == 0 && g_str_equal(symbols_region(symbols, address), wanted);
}

static bool stack_has(Symbols *symbols, const SampleKey *key, const char *wanted)
{
    for (unsigned level = 0; level < key->depth; level++)
        if (address_is_in(symbols, key->stack[level], wanted))
            return true;
    return key->depth == 0 && g_str_equal(name_without_address(key->kind), wanted);
}

static bool is_number(const char *text, unsigned number)
{
    return g_ascii_string_to_unsigned(text, 10, number, number, NULL, NULL);
}

/* What the view of that key calls the sample's row; NULL if it was not measured. */
static char *context_name(const Profile *profile, Symbols *symbols, const SampleKey *key,
                          FilterKey by)
{
    if (by == FILTER_CORE)
        return g_strdup(profile_core(profile, key->core)->name);
    if (by == FILTER_TASK)
        return g_strdup(task_row_name(key));
    return by == FILTER_EXCEPTION && key->exception >= 0 ? exception_name(key, symbols) : NULL;
}

static bool matches(const Filter *filter, const Profile *profile, Symbols *symbols,
                    const SampleKey *key)
{
    const char *wanted = filter->value;
    if (filter->key == FILTER_FUNCTION)
        return stack_has(symbols, key, wanted);
    g_autofree char *name = context_name(profile, symbols, key, filter->key);
    if (!name || filter->key == FILTER_TASK)
        return g_strcmp0(name, wanted) == 0;
    if (g_str_equal(name, wanted))
        return true;
    if (filter->key == FILTER_CORE)
        return is_number(wanted, key->core);
    return is_number(wanted, key->exception) || exception_is_called(key->exception, wanted) ||
           (key->handler && address_is_in(symbols, key->handler, wanted));
}

static bool fail_unmatched(const Filter *filter, const Profile *profile, Symbols *symbols,
                           GError **error)
{
    const char *what = key_names[filter->key];
    if (filter->key == FILTER_FUNCTION)
        return fail(error, ERROR_INVALID, "no sample is in a function called '%s'%s", filter->value,
                    symbols_have_names(symbols) ? "" : ": give the firmware with --elf FILE");

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < profile->entries->len && names->len < MOST_CHOICES_LISTED; i++) {
        g_autofree char *name =
            context_name(profile, symbols, &profile_entry_at(profile, i)->key, filter->key);
        if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    if (names->len == 0)
        return fail(error, ERROR_INVALID, "no sample has its %s: capture with --%ss", what, what);
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return fail(error, ERROR_INVALID, "no sample is of the %s '%s'; there are: %s", what,
                filter->value, list);
}

bool *query_match(const Query *query, const Profile *profile, Symbols *symbols, GError **error)
{
    g_autofree bool *matched = g_new(bool, profile->entries->len + 1);
    bool used[MAX_FILTERS] = {0}, any = query->filter_count == 0;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        unsigned keys_asked = 0, keys_met = 0;
        for (unsigned j = 0; j < query->filter_count; j++) {
            const Filter *filter = &query->filters[j];
            bool met = matches(filter, profile, symbols, &profile_entry_at(profile, i)->key);
            keys_asked |= 1U << filter->key;
            keys_met |= (unsigned)met << filter->key;
            used[j] |= met;
        }
        any |= matched[i] = keys_met == keys_asked;
    }
    for (unsigned j = 0; j < query->filter_count; j++) {
        const Filter *filter = &query->filters[j];
        g_autoptr(GError) unused = NULL;
        if (used[j] || fail_unmatched(filter, profile, symbols, &unused))
            continue;
        if (!any) {
            g_propagate_error(error, g_steal_pointer(&unused));
            return NULL;
        }
        g_warning("%s", unused->message);
    }
    if (!any)
        error_set(error, ERROR_INVALID, "no sample matches all of the filters at once");
    return any ? g_steal_pointer(&matched) : NULL;
}

static char *describe_filters(const Profile *profile, const Query *query)
{
    GString *text = g_string_new(profile->selection);
    for (unsigned i = 0; i < query->filter_count; i++)
        g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "",
                               key_names[query->filters[i].key], query->filters[i].value);
    return g_string_free(text, text->len == 0);
}

/* Takes an entry's samples and time out of the totals of its core. */
static void exclude(ProfileCore *core, const ProfileEntry *entry)
{
    if (core->cycles > 0)
        core->cycles -= llround(profile_entry_cycles(core, entry));
    if (entry->key.kind == SAMPLE_ASLEEP)
        core->unclocked = MAX(core->unclocked - entry->time, 0);
    core->samples -= entry->samples;
    core->time -= entry->time;
    core->excluded += entry->time;
}

Profile *profile_select(const Profile *profile, Symbols *symbols, const Query *query,
                        GError **error)
{
    g_autofree bool *matched = query_match(query, profile, symbols, error);
    if (!matched)
        return NULL;

    bool by_core = query_filters_by(query, FILTER_CORE), whole_cores = true;
    g_autofree bool *cores = g_new0(bool, profile->cores->len + 1);
    for (unsigned i = 0; i < profile->entries->len; i++)
        cores[profile_entry_at(profile, i)->key.core] |= matched[i];
    g_autofree int *indexes = g_new(int, profile->cores->len);
    Profile *part = profile_new_like(profile);
    for (unsigned i = 0; i < profile->cores->len; i++)
        indexes[i] =
            !by_core || cores[i] ? (int)profile_add_core(part, profile_core(profile, i)) : NO_CORE;

    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        SampleKey key = entry->key;
        if (indexes[key.core] == NO_CORE)
            continue;
        key.core = indexes[key.core];
        if (matched[i])
            profile_add_entry(part, &key, entry);
        else
            exclude(profile_core(part, key.core), entry);
        whole_cores &= matched[i];
    }
    /* The firmware counts calls without their task, exception or callers. */
    if (whole_cores)
        profile_copy_calls(part, profile, indexes, 0, UINT64_MAX);
    g_free(part->selection);
    part->selection = describe_filters(profile, query);
    return part;
}

static const Work *find_passes(const Profile *profile, GError **error)
{
    if (profile->passes.work.total.units == 0)
        error_set(error, ERROR_INVALID, "there are no passes: capture with --from and --until");
    else if (profile->passes.partial)
        error_set(error, ERROR_INVALID, "only some of the runs that were added up have passes");
    else
        return &profile->passes.work;
    return NULL;
}

static const Work *find_counter(const Profile *profile, const char *name, GError **error)
{
    const Watch *watch = profile_find_watch(profile, name);
    if (!watch)
        error_set(error, ERROR_INVALID, "%s was not watched: capture with --watch %s", name, name);
    else if (watch->partial)
        error_set(error, ERROR_INVALID, "only some of the runs that were added up watched %s",
                  name);
    else if (!watch_is_counter(watch))
        error_set(error, ERROR_INVALID, "%s is no counter: it %s", name,
                  watch->decreased ? "went down, or wrapped too fast to follow"
                                   : "is not an integer");
    else if (watch->increase.total.units == 0)
        error_set(error, ERROR_INVALID, "%s did not increase during the capture", name);
    else
        return &watch->increase;
    return NULL;
}

bool profile_work_unit(const Profile *profile, const char *name, WorkUnit *unit, GError **error)
{
    const Work *work = g_str_equal(name, PER_PASS) ? find_passes(profile, error)
                                                   : find_counter(profile, name, error);
    if (!work)
        return false;
    /* The samples also cover a pass that did not end, and the time before the first reading. */
    Nanoseconds run_time = 0;
    for (unsigned i = 0; i < profile->cores->len; i++)
        run_time =
            MAX(run_time, profile_core(profile, i)->time + profile_core(profile, i)->excluded);
    *unit = (WorkUnit){name, work, (double)work->total.units * run_time / MAX(work->total.time, 1)};
    return true;
}
