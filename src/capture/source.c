/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways to sample, and the choice among them. */
#include "capture/source.h"

/* Opening takes hundreds of transfers, and one glitch among them is no reason to give up. */
#define OPEN_TRIES 4

/* The best first. SWO needs a wire that may not be there, so it has to be asked for. */
static const Method *const methods[] = {&pc_register_method, &halting_method, &stream_method};

static const Method *find_method(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (g_str_equal(name, methods[i]->name))
            return methods[i];
    }
    return NULL;
}

GStrv sampling_method_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        g_strv_builder_add(names, methods[i]->name);
    return g_strv_builder_end(names);
}

bool sampling_method_halts(const char *name)
{
    return !find_method(name) || find_method(name)->halts;
}

bool sampling_method_traces(const char *name)
{
    return find_method(name) && find_method(name)->streams;
}

bool sampling_check_trace(Target *target, const CaptureOptions *options, GError **error)
{
    if (options->stacks || capture_has_region(options))
        return fail(error, ERROR_INVALID,
                    "it promises not to halt the core, but -stacks, -from and -until have to; "
                    "take -method auto");
    if (options->tasks)
        return fail(error, ERROR_INVALID,
                    "its samples do not tell the task; for -tasks on, take -method auto");
    if (!target_can(target, target->type->stream, "be sampled that way", error))
        return false;
    LINK_LOCKED(target->lock);
    return target->type->stream->check(target, error);
}

static void source_free(Source *source)
{
    g_ptr_array_unref(source->request.halt_hooks);
    g_free(source);
}

static bool suits(const Method *method, const CaptureOptions *options, GError **error)
{
    bool automatic = capture_method_is_automatic(options);
    if (method->halts)
        return true;
    if (!automatic && capture_has_region(options))
        return fail(error, ERROR_INVALID,
                    "it promises not to halt the core, but -from and -until use breakpoints; "
                    "take -method auto");
    if (automatic && options->stacks)
        return fail(error, ERROR_UNSUPPORTED, "stacks can be read only from a halted core");
    return !options->stacks ||
           fail(error, ERROR_INVALID,
                "it promises not to halt the core, but -stacks on has to; take -method auto");
}

/* A register that misplaces samples has to be asked for. Returns NULL after closing the source. */
static Source *check_for_flaw(Source *source, const CaptureOptions *options, GError **error)
{
    Target *target = source->target;
    bool may_have = source->method == &pc_register_method && target->type->pc_register_flaw;
    const char *flaw = may_have ? target->type->pc_register_flaw(target) : NULL;
    if (!flaw)
        return source;
    if (!capture_method_is_automatic(options)) {
        g_warning("[%s] %s", target->name, flaw);
        return source;
    }
    if (source_close(source, error))
        error_set(error, ERROR_UNSUPPORTED, "%s", flaw);
    return NULL;
}

static Source *try_method(Target *target, const Method *method, const CaptureOptions *options,
                          GError **error)
{
    if (!suits(method, options, error))
        return NULL;
    for (unsigned tries = 1;; tries++) {
        g_autoptr(GError) failure = NULL;
        Source *source = g_malloc0(method->size);
        *source = (Source){method, target, .request.halt_hooks = g_ptr_array_new()};
        if (method->open(source, options, &failure))
            return check_for_flaw(source, options, error);
        source_free(source);
        if (tries == OPEN_TRIES ||
            !(error_is(failure, ERROR_WIRE) || error_is(failure, ERROR_WAIT))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
}

/* What to try where the first choice is ERROR_UNSUPPORTED; or NULL. */
static const Method *second_choice(const Method *first, const CaptureOptions *options)
{
    if (capture_method_is_automatic(options))
        return &halting_method;
    return first->streams ? &pc_register_method : NULL; /* which does not halt the core either */
}

Source *source_open(Target *target, const CaptureOptions *options, GError **error)
{
    const Method *first =
        capture_method_is_automatic(options) ? methods[0] : find_method(options->method);
    g_autoptr(GError) cause = NULL;
    Source *source = try_method(target, first, options, &cause);
    const Method *second = second_choice(first, options);
    if (second && error_is(cause, ERROR_UNSUPPORTED)) {
        g_autoptr(GError) earlier = g_steal_pointer(&cause);
        source = try_method(target, second, options, &cause);
        if (source)
            g_message("[%s] %s", target->name, earlier->message);
        else if (first->streams)
            g_prefix_error(&cause, "%s, and ", earlier->message);
    }
    if (source)
        g_message("Sampling %s %s", target->name, source->method->description);
    else
        g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                                   "cannot sample %s with method %s: ", target->name,
                                   options->method);
    return source;
}

Source *source_open_successor(const Source *source, const CaptureOptions *options, GError **error)
{
    Target *target = source->target;
    Source *next = try_method(target, second_choice(source->method, options), options, error);
    if (next)
        g_message("[%s] %s; sampling it %s", target->name, source->unfit,
                  next->method->description);
    else
        g_prefix_error(error, "%s, and ", source->unfit);
    return next;
}

bool source_close(Source *source, GError **error)
{
    bool closed = source->method->close(source, error);
    source_free(source);
    return closed;
}
