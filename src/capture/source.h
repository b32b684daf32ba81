/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A way to take samples of one core: it turns a burst's plan into accesses, and their words into
 * samples. Every call is made with the target's lock held, which is not released while a burst is
 * in flight.
 */
#pragma once

#include "capture/annotate/sleep.h"
#include "capture/burst.h"
#include "capture/options.h"
#include "symbol/symbols.h"

/* Adds to a sample while its core is still halted, through the driver's read hooks. */
typedef struct HaltHook HaltHook;
struct HaltHook {
    /* `prefetched` has the values of the source's Prefetch, or is NULL. The sample has its PC. */
    bool (*run)(HaltHook *hook, const uint64_t *prefetched, Sample *sample, GError **error);
};

/* What the annotators ask of a source. It may change between bursts. */
typedef struct {
    /* Addresses (uint64_t), or NULL. Both need BatchOps.reads_memory. */
    const GArray *context_words; /* read with each sample */
    const GArray *value_words;   /* read at the end of each burst */

    /* These need a source that halts. */
    GPtrArray *halt_hooks; /* HaltHook */
    Prefetch prefetch;

    const SleepDetector *sleep;
    const Symbols *symbols;
} SourceRequest;

typedef struct Source Source;

typedef struct {
    const char *name;
    const char *description; /* follows "sampling TARGET" */
    bool halts;
    bool streams; /* the core times the samples, so a burst only fetches those that wait */
    size_t size;  /* of the object, which starts with a Source */

    /* The core may be running or halted, and stays so. ERROR_UNSUPPORTED lets `auto` go on. */
    bool (*open)(Source *source, const CaptureOptions *options, GError **error);
    /*
     * Makes the core fit to sample, whatever has happened to it. Comes before the first burst, and
     * again, with none in flight, after a failure or a change by the user.
     */
    bool (*prepare)(Source *source, GError **error);
    /* After a failure nothing has been sent, and there is nothing to collect. */
    bool (*submit)(Source *source, Burst *burst, GError **error);
    bool (*collect)(Source *source, Burst *burst, GError **error);
    /* Leaves the core as `open` found it. */
    bool (*close)(Source *source, GError **error);
} Method;

extern const Method pc_register_method, halting_method, stream_method;

struct Source {
    const Method *method;
    Target *target;
    SourceRequest request;
    Nanoseconds round_trip; /* the shortest seen; 0 until then */

    /* Set by the method. */
    SampleCost cost;
    bool sees_sleep;
    const char *trouble; /* NULL, or why it brings no samples although nothing fails */
    const char *unfit;   /* NULL, or why another source has to take over */
};

/* Opens the method that the options name, or the best for "auto", and logs the choice. */
Source *source_open(Target *target, const CaptureOptions *options, GError **error);

/* Opens the method that takes over from an unfit source, and logs that. */
Source *source_open_successor(const Source *source, const CaptureOptions *options, GError **error);

/* Frees the source even if closing fails. */
bool source_close(Source *source, GError **error);

static inline unsigned source_context_words(const Source *source)
{
    return source->request.context_words ? source->request.context_words->len : 0;
}

/* Whether collecting a burst may use the link, so that no other may be in flight. */
static inline bool source_is_exclusive(const Source *source)
{
    return source->cost.host_decides || source->request.context_words || source->method->streams;
}
