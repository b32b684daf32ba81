/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/method.h"

#include "sampler/context.h"
#include "sampler/region.h"
#include "target/type.h"

#define AUTOMATIC "auto"
#define TRACING "swo" /* needs a wire that may not be there, so it has to be asked for */

typedef struct {
    const char *name;
    const char *description; /* follows "sampling TARGET" */
    bool halts;
    size_t opener; /* where a TargetType has its SourceOpener, unless it traces */
} Method;

/* The best first. */
static const Method methods[] = {
    {"pcsr", "through its PC sample register, without halting it", false,
     offsetof(TargetType, open_pc_register)},
    {"halt", "by halting it, which disturbs its timing and wakes it from sleep", true,
     offsetof(TargetType, open_halting)},
    {TRACING, "by the samples that it sends over SWO, without halting it", false, 0},
};

GStrv sampling_method_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        g_strv_builder_add(names, methods[i].name);
    return g_strv_builder_end(names);
}

bool sampling_method_halts(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (g_str_equal(name, methods[i].name))
            return methods[i].halts;
    }
    return true;
}

static bool suits(const Source *source, const CaptureOptions *options, GError **error)
{
    if (source->doubtful && g_str_equal(options->method, AUTOMATIC))
        return fail(error, ERROR_UNSUPPORTED, "this core's PC sample register gives no addresses");
    if (options->tasks && !context_within_reach(source))
        return fail(error, ERROR_UNSUPPORTED, "its task can be read only while it is halted");
    return true;
}

bool sampling_method_traces(const char *name)
{
    return g_str_equal(name, TRACING);
}

bool sampling_check_trace(Target *target, const CaptureOptions *options, GError **error)
{
    if (options->stacks || region_wanted(options))
        return fail(error, ERROR_INVALID,
                    "it promises not to halt the core, but -stacks, -from and -until have to; "
                    "take -method auto");
    if (options->tasks)
        return fail(error, ERROR_INVALID,
                    "its samples do not tell the task; for -tasks on, take -method auto");
    if (!target_can(target, target->type->check_trace, "be sampled that way", error))
        return false;
    LINK_LOCKED(target->lock);
    return target->type->check_trace(target, error);
}

static Source *open_trace(Target *target, const CaptureOptions *options, GError **error)
{
    if (!target_can(target, target->type->open_trace, "be sampled that way", error))
        return NULL;
    TraceRequest request = {.rate = options->rate, .exceptions = options->exceptions};
    LINK_LOCKED(target->lock);
    return target->type->open_trace(target, &request, error);
}

static Source *open_source(Target *target, const Method *method, const CaptureOptions *options,
                           GError **error)
{
    if (sampling_method_traces(method->name))
        return open_trace(target, options, error);
    SourceOpener open = G_STRUCT_MEMBER(SourceOpener, target->type, method->opener);
    if (options->stacks && target->type->pause) /* its own way may resume without looking */
        open = pausing_source_open;
    if (!target_can(target, open, "be sampled that way", error))
        return NULL;
    LINK_LOCKED(target->lock);
    Source *source = open(target, error);
    if (!source || suits(source, options, error))
        return source;
    source->operations->close(source, NULL);
    return NULL;
}

Source *method_open(Target *target, const CaptureOptions *options, const char **chosen,
                    GError **error)
{
    const char *name = options->method;
    bool automatic = g_str_equal(name, AUTOMATIC);
    g_autoptr(GError) cause = NULL;
    for (const Method *method = methods; method < methods + G_N_ELEMENTS(methods); method++) {
        if (automatic ? sampling_method_traces(method->name) : !g_str_equal(name, method->name))
            continue;
        if (!automatic && !method->halts && region_wanted(options)) {
            error_set(&cause, ERROR_INVALID,
                      "it promises not to halt the core, but -from and -until use breakpoints; "
                      "take -method auto");
            break;
        }
        if (!method->halts && options->stacks) {
            g_clear_error(&cause);
            error_set(
                &cause, ERROR_INVALID, "%s",
                automatic
                    ? "stacks can be read only from a halted core"
                    : "it promises not to halt the core, but -stacks on has to; take -method auto");
            continue;
        }
        g_autoptr(GError) earlier = g_steal_pointer(&cause);
        Source *source = open_source(target, method, options, &cause);
        if (sampling_method_traces(method->name) && error_is(cause, ERROR_UNSUPPORTED)) {
            earlier = g_steal_pointer(&cause);
            method = &methods[0]; /* which does not halt the core either */
            source = open_source(target, method, options, &cause);
            g_prefix_error(&cause, "%s, and ", earlier->message);
        }
        if (source) {
            if (earlier)
                g_message("[%s] %s", target->name, earlier->message);
            g_message("Sampling %s %s", target->name, method->description);
            *chosen = method->name;
            return source;
        }
        if (!error_is(cause, ERROR_UNSUPPORTED))
            break;
    }
    if (cause)
        g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                                   "cannot sample %s with method %s: ", target->name, name);
    else
        error_set(error, ERROR_INVALID, "there is no sampling method '%s'", name);
    return NULL;
}
