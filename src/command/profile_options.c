/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/profile_options.h"

#include <inttypes.h>
#include <math.h>

#define MIN_SECONDS 0.001
#define MAX_SECONDS 1e9
#define MIN_RATE 0.01
#define MAX_RATE 1e9
#define MIN_BUDGET_PERCENT 0.001

#define MIN_BUCKET_SIZE 2 /* and the default */

#define AUTOMATIC "auto"
#define FASTEST "max"

const ProfileSettings default_profile_settings = {
    .capture = {.method = AUTOMATIC, .budget_percent = DEFAULT_BUDGET_PERCENT},
};

bool parse_duration(const char *text, Nanoseconds *duration, GError **error)
{
    double seconds;
    if (!parse_real(text, "the time in seconds", MIN_SECONDS, MAX_SECONDS, &seconds, error))
        return false;
    *duration = llround(seconds * SECOND);
    return true;
}

static bool set_method(void *object, const OptionValue *value, GError **error)
{
    CaptureOptions *options = object;
    g_auto(GStrv) methods = sampling_method_names();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, AUTOMATIC);
    g_strv_builder_addv(builder, (const char **)methods);
    g_auto(GStrv) choices = g_strv_builder_end(builder);

    unsigned index;
    if (!parse_choice(value->text, value->option->name, (const char **)choices, &index, error))
        return false;
    options->method = g_intern_string(choices[index]);
    return true;
}

static char *get_method(const void *object, G_GNUC_UNUSED const Option *option)
{
    const CaptureOptions *options = object;
    return g_strdup(options->method);
}

static bool set_rate(void *object, const OptionValue *value, GError **error)
{
    CaptureOptions *options = object;
    if (!g_str_equal(value->text, FASTEST))
        return parse_real(value->text, "-rate, unless it is " FASTEST ",", MIN_RATE, MAX_RATE,
                          &options->rate, error);
    options->rate = 0;
    return true;
}

static char *get_rate(const void *object, G_GNUC_UNUSED const Option *option)
{
    const CaptureOptions *options = object;
    return options->rate > 0 ? g_strdup_printf("%.10g", options->rate) : g_strdup(FASTEST);
}

static bool set_budget(void *object, const OptionValue *value, GError **error)
{
    CaptureOptions *options = object;
    return parse_real(value->text, value->option->name, MIN_BUDGET_PERCENT, 100,
                      &options->budget_percent, error);
}

static char *get_budget(const void *object, G_GNUC_UNUSED const Option *option)
{
    const CaptureOptions *options = object;
    return g_strdup_printf("%.10g", options->budget_percent);
}

/* An empty value takes a setting back. */
static const char *intern_unless_empty(const char *text)
{
    return *text ? g_intern_string(text) : NULL;
}

bool option_set_text(void *object, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    G_STRUCT_MEMBER(const char *, object, value->option->variant) =
        intern_unless_empty(value->text);
    return true;
}

static char *get_text(const void *object, const Option *option)
{
    const char *text = G_STRUCT_MEMBER(const char *, object, option->variant);
    return g_strdup(text ? text : "");
}

static bool set_switch(void *object, const OptionValue *value, GError **error)
{
    return parse_switch(value->text, value->option->name,
                        G_STRUCT_MEMBER_P(object, value->option->variant), error);
}

static char *get_switch(const void *object, const Option *option)
{
    return g_strdup(G_STRUCT_MEMBER(bool, object, option->variant) ? "on" : "off");
}

static bool set_passes(void *object, const OptionValue *value, GError **error)
{
    CaptureOptions *options = object;
    options->passes = 0;
    return g_str_equal(value->text, "all") ||
           parse_unsigned(value->text, "-passes, unless it is all,", 1, UINT64_MAX,
                          &options->passes, error);
}

static char *get_passes(const void *object, G_GNUC_UNUSED const Option *option)
{
    const CaptureOptions *options = object;
    return options->passes ? g_strdup_printf("%" PRIu64, options->passes) : g_strdup("all");
}

static bool set_stack_memory(void *object, const OptionValue *value, GError **error)
{
    CaptureOptions *options = object;
    options->stack_memory = (AddressRange){0};
    return !*value->text ||
           parse_range(value->text, value->option->name, &options->stack_memory, error);
}

static char *get_stack_memory(const void *object, G_GNUC_UNUSED const Option *option)
{
    AddressRange range = ((const CaptureOptions *)object)->stack_memory;
    return range.end ? g_strdup_printf("0x%" PRIx64 "-0x%" PRIx64, range.start, range.end)
                     : g_strdup("");
}

bool capture_options_add_watch(CaptureOptions *options, const char *expression, GError **error)
{
    unsigned count = g_strv_length((char **)options->watches);
    if (g_strv_contains(options->watches, expression))
        return true;
    if (count == MAX_WATCHES)
        return fail(error, ERROR_UNSUPPORTED, "more than the limit of %d variables", MAX_WATCHES);
    options->watches[count] = g_intern_string(expression);
    return true;
}

/* The first -watch of a command replaces the list that the command started with. */
static bool add_watch(void *object, const OptionValue *value, GError **error)
{
    CaptureOptions *options = object;
    if (!options->watches_given)
        memset(options->watches, 0, sizeof options->watches);
    options->watches_given = true;
    return !*value->text || capture_options_add_watch(options, value->text, error);
}

static char *get_watches(const void *object, G_GNUC_UNUSED const Option *option)
{
    return g_strjoinv(" ", (char **)((const CaptureOptions *)object)->watches);
}

const Option capture_options[] = {
    {"-method", "METHOD", set_method, get_method,
     "how to sample; auto prefers a way that does not halt the core", 0},
    {"-rate", "HZ|max", set_rate, get_rate, "mean samples a second", 0},
    {"-budget", "PERCENT", set_budget, get_budget,
     "most of the time that halting may stop the core", 0},
    {"-stacks", "on|off", set_switch, get_switch,
     "take the call stack of each sample; halts the core, and needs -elf",
     offsetof(CaptureOptions, stacks)},
    {"-stack-memory", "START-END", set_stack_memory, get_stack_memory,
     "RAM that holds stacks or tasks, if neither the architecture nor the ELF tells of it", 0},
    {"-tasks", "on|off", set_switch, get_switch,
     "note the kernel's task, and the exception, of each sample; needs -elf",
     offsetof(CaptureOptions, tasks)},
    {"-exceptions", "on|off", set_switch, get_switch,
     "note the interrupt or other exception of each sample", offsetof(CaptureOptions, exceptions)},
    {"-calls", "on|off", set_switch, get_switch,
     "read exact call counts from firmware built with -pg and the runtime; needs -elf",
     offsetof(CaptureOptions, calls)},
    {"-timing", "on|off", set_switch, get_switch,
     "read the cycles of each call from firmware built with -finstrument-functions and the "
     "runtime; needs -elf",
     offsetof(CaptureOptions, timing)},
    {"-watch", "EXPRESSION", add_watch, get_watches,
     "also read this variable, such as frames or motor.current[1]; may be repeated; needs -elf", 0},
    {"-from", "WHERE", option_set_text, get_text,
     "count only after this address, function or FILE:LINE; uses a breakpoint",
     offsetof(CaptureOptions, from)},
    {"-until", "WHERE", option_set_text, get_text,
     "count only up to this address, function or FILE:LINE; uses a breakpoint",
     offsetof(CaptureOptions, until)},
    {"-passes", "COUNT|all", set_passes, get_passes,
     "end after so many passes from -from to -until", 0},
    {0},
};

const Option target_options[] = {
    {"-targets", "LIST|all", option_set_text, get_text,
     "the cores to sample; by default the current target, or its SMP group",
     offsetof(ProfileSettings, targets)},
    {0},
};

static bool set_bucket_size(void *object, const OptionValue *value, GError **error)
{
    SaveOptions *options = object;
    uint64_t size;
    if (!parse_unsigned(value->text, value->option->name, MIN_BUCKET_SIZE, UINT_MAX, &size, error))
        return false;
    options->bucket_size = size;
    return format_check_options(options, error);
}

static char *get_bucket_size(const void *object, G_GNUC_UNUSED const Option *option)
{
    const SaveOptions *options = object;
    return g_strdup_printf("%u", MAX(options->bucket_size, MIN_BUCKET_SIZE));
}

static bool set_pc_size(void *object, const OptionValue *value, GError **error)
{
    static const char *const names[] = {AUTOMATIC, "4", "8", NULL};
    static const unsigned sizes[] = {0, 4, 8};
    SaveOptions *options = object;
    unsigned index;
    if (!parse_choice(value->text, value->option->name, names, &index, error))
        return false;
    options->pc_size = sizes[index];
    return true;
}

static char *get_pc_size(const void *object, G_GNUC_UNUSED const Option *option)
{
    const SaveOptions *options = object;
    return options->pc_size ? g_strdup_printf("%u", options->pc_size) : g_strdup(AUTOMATIC);
}

static const char *const endian_names[] = {
    [ENDIAN_LITTLE] = "little", [ENDIAN_BIG] = "big", AUTOMATIC, NULL};

static bool set_endian(void *object, const OptionValue *value, GError **error)
{
    SaveOptions *options = object;
    unsigned index;
    if (!parse_choice(value->text, value->option->name, endian_names, &index, error))
        return false;
    options->endian_given = index <= ENDIAN_BIG;
    options->endian = index == ENDIAN_BIG ? ENDIAN_BIG : ENDIAN_LITTLE;
    return true;
}

static char *get_endian(const void *object, G_GNUC_UNUSED const Option *option)
{
    const SaveOptions *options = object;
    return g_strdup(options->endian_given ? endian_names[options->endian] : AUTOMATIC);
}

static bool set_format(void *object, const OptionValue *value, GError **error)
{
    SaveOptions *options = object;
    options->format = g_str_equal(value->text, AUTOMATIC) ? NULL : g_intern_string(value->text);
    return format_check_options(options, error);
}

static char *get_format(const void *object, G_GNUC_UNUSED const Option *option)
{
    const SaveOptions *options = object;
    return g_strdup(options->format ? options->format : AUTOMATIC);
}

const Option save_options[] = {
    {"-format", "NAME|auto", set_format, get_format,
     "pprof, html, folded, json, text, callgrind or gmon; auto goes by the file's name", 0},
    {"-bucket-size", "BYTES", set_bucket_size, get_bucket_size,
     "code covered by one bin of a gmon file; even", 0},
    {"-pc-size", "4|8|auto", set_pc_size, get_pc_size, "bytes of an address in a gmon file", 0},
    {"-endian", "little|big|auto", set_endian, get_endian, "byte order of a gmon file", 0},
    {0},
};

bool option_add_elf(void *elf_list, const OptionValue *value, GError **error)
{
    ElfList *elves = elf_list;
    if (!elves->given)
        memset(elves->files, 0, sizeof elves->files);
    elves->given = true;
    unsigned count = g_strv_length((char **)elves->files);
    if (count == MAX_ELVES)
        return fail(error, ERROR_UNSUPPORTED, "more than the limit of %d ELF files", MAX_ELVES);
    if (*value->text) /* -elf {} asks for none */
        elves->files[count] = g_intern_string(value->text);
    return true;
}

static char *get_elves(const void *object, G_GNUC_UNUSED const Option *option)
{
    const ElfList *elves = object;
    return g_strjoinv(" ", (char **)elves->files);
}

static bool add_source_rule(void *elf_list, const OptionValue *value, GError **error)
{
    ElfList *elves = elf_list;
    if (*value->text && !strchr(value->text, '='))
        return fail(error, ERROR_INVALID, "-source-map needs OLD=NEW, not '%s'", value->text);
    if (!elves->rules_given)
        memset(elves->source_rules, 0, sizeof elves->source_rules);
    elves->rules_given = true;
    unsigned count = g_strv_length((char **)elves->source_rules);
    if (count == MAX_SOURCE_RULES)
        return fail(error, ERROR_UNSUPPORTED, "more than the limit of %d rules for -source-map",
                    MAX_SOURCE_RULES);
    elves->source_rules[count] = intern_unless_empty(value->text);
    return true;
}

static char *get_source_rules(const void *object, G_GNUC_UNUSED const Option *option)
{
    return g_strjoinv(" ", (char **)((const ElfList *)object)->source_rules);
}

Symbols *elf_list_open(const ElfList *elves, GError **error)
{
    Symbols *symbols = symbols_open(elves->files, error);
    for (const char *const *rule = elves->source_rules; symbols && *rule; rule++)
        symbols_map_sources(symbols, *rule);
    return symbols;
}

const Option elf_options[] = {
    {"-elf", "FILE[@OFFSET]", option_add_elf, get_elves,
     "the firmware, for names and lines; may be repeated", 0},
    {"-source-map", "OLD=NEW", add_source_rule, get_source_rules,
     "where the sources are now; may be repeated", 0},
    {0},
};

static bool set_view(void *object, const OptionValue *value, GError **error)
{
    RankingOptions *options = object;
    options->view = g_intern_string(value->text);
    return check_view_name(options->view, error);
}

bool option_set_top(void *ranking, const OptionValue *value, GError **error)
{
    RankingOptions *options = ranking;
    uint64_t rows = ALL_ROWS;
    if (!g_str_equal(value->text, "all") &&
        !parse_unsigned(value->text, "-top, unless it is all,", 1, UINT_MAX, &rows, error))
        return false;
    options->top = rows;
    return true;
}

const Option ranking_options[] = {
    {"-by", "VIEW", set_view, NULL,
     "function, graph, symbol, line, address, block, file, task, exception or core", 0},
    {"-top", "ROWS|all", option_set_top, NULL, "how many rows to show", 0},
    {0},
};

static bool add_filter(void *query, const OptionValue *value, GError **error)
{
    return query_add_filter(query, value->text, error);
}

const Option only_options[] = {
    {"-only", "KEY=VALUE", add_filter, NULL,
     "keep the samples of a task, exception, core or function; may be repeated", 0},
    {0},
};

const Option per_options[] = {
    {"-per", "pass|COUNTER", option_set_text, NULL,
     "give the time for each pass, or for each count of a watched variable", offsetof(Query, per)},
    {0},
};
