/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The primitives that a driver gives the capture engine. A driver encodes accesses and decodes
 * their words; the engine decides when to sample, whom to trust and how to recover. Every call is
 * made with the target's lock held. Only those that take a GError use the link, and they need it
 * free of batches in flight.
 */
#pragma once

#include "target/target.h"
#include "trace/decoder.h"

/* What a core's debug status says. A poll sets only the first three. */
typedef struct {
    bool running; /* not halted, held in reset or off */
    bool asleep;
    bool locked_up;

    bool needs_prepare;    /* it was reset, or its debug settings have changed */
    bool spoils_samples;   /* the samples of the same batch are junk */
    const char *forbidden; /* code that the chip does not let be sampled, or NULL */
    bool has_cycles;
    uint32_t cycles;
    bool clock_stands; /* in sleep, so that the counter does too */
} CoreStatus;

/* Batches on the way to a core's debug registers. */
typedef struct {
    void (*submit)(Target *target, Batch *batch);
    bool (*collect)(Target *target, Batch *batch, GError **error);
    LinkTraits (*traits)(Target *target);
    /* The wire time of one access, by the link's nominal clock. */
    Nanoseconds (*access_time)(Target *target);

    void (*begin)(Target *target, Batch *batch); /* starts every batch; may be NULL */

    /* The cheapest read that tells whether the core runs: one word. */
    void (*add_poll)(Target *target, Batch *batch);
    CoreStatus (*decode_poll)(Target *target, uint32_t word);

    /* Ends every burst. */
    void (*add_status)(Target *target, Batch *batch);
    CoreStatus (*decode_status)(Target *target, const uint32_t *words, unsigned count);

    /* Does as TargetType.resume, but leaves the last step to the batch, so that samples follow. */
    bool (*add_resume)(Target *target, Batch *batch, GError **error);

    bool has_direct_reads; /* a read is one access, since it carries its own address */
    bool polls_sleep;      /* a poll tells whether the core sleeps */
    bool reads_memory;     /* a batch may also read the memory of the running core */
} BatchOps;

typedef enum {
    PC_VALID,
    PC_NONE,          /* the core is halted or asleep, or forbids sampling */
    PC_UNIMPLEMENTED, /* what a core without the register gives */
} PcReading;

/* A register that gives the PC without disturbing the core. */
typedef struct {
    const char *name;
    /* ERROR_UNSUPPORTED, with the reason, if this very core has none. */
    bool (*open)(Target *target, GError **error);
    /* Comes before the first burst, and again after anything that may have undone the set-up. */
    bool (*prepare)(Target *target, GError **error);
    bool (*close)(Target *target, GError **error);

    void (*add_reads)(Target *target, Batch *batch, AccessKind kind, unsigned count);
    PcReading (*decode)(Target *target, const uint32_t *words, uint64_t *pc);
} PcRegisterOps;

#define MOST_PREFETCHED_REGISTERS 8

/* General registers that the engine expects to need during a halt. */
typedef struct {
    const Register *registers[MOST_PREFETCHED_REGISTERS];
    unsigned count;
} Prefetch;

typedef enum {
    HALT_SAMPLED,
    HALT_MISSED,  /* the core halted, but too slowly to give its PC */
    HALT_IGNORED, /* it did not halt in time */
    HALT_FOREIGN, /* something else had stopped it */
} HaltOutcome;

/* What one halt brought. */
typedef struct {
    HaltOutcome outcome;
    bool immediate; /* the core obeyed so quickly that a batch need not have waited */
    bool asleep;    /* just before the halt */
    bool overran;   /* HALT_FOREIGN, but the last resume may have taken the core past its stop */
    bool has_pc;
    uint64_t pc;
    bool has_prefetched;
    uint64_t prefetched[MOST_PREFETCHED_REGISTERS];
    const uint32_t *memory; /* the words that were asked for, within the batch */
} HaltResult;

typedef struct {
    Nanoseconds access_time; /* as measured */
    unsigned extra_accesses; /* that `halt` makes ahead of its request, besides a status read */

    /* Whether a batch may resume the core before the host has seen why it halted. */
    bool may_batch;
    Nanoseconds sample_time;  /* of such a sample on the wire */
    Nanoseconds stop_time;    /* for which it stops the core */
    Nanoseconds longest_stop; /* the same if the probe has to wait for packets in mid-halt */
} HaltTraits;

/*
 * Halts of the profiler's own, which Target.state never shows. `addresses` are those (uint64_t) of
 * words to read during the halt; they are given only with BatchOps.reads_memory, and may be NULL.
 */
typedef struct {
    bool (*open)(Target *target, GError **error);
    /* As for a PC register. `words` is how many addresses a sample will read. */
    bool (*prepare)(Target *target, unsigned words, HaltTraits *traits, GError **error);
    bool (*close)(Target *target, GError **error);

    /*
     * Appends a halt to `batch`, runs it, and waits for the core. If the halt is HALT_SAMPLED,
     * read_register and read_memory then work until `resume`. With `prefetch` the core has proved
     * immediate, so the driver may read the PC and those registers in the same batch.
     */
    bool (*halt)(Target *target, Batch *batch, const Prefetch *prefetch, const GArray *addresses,
                 HaltResult *result, GError **error);
    /* Ends that halt. Unless `result` has the PC, it first reads that, if it still can. */
    bool (*resume)(Target *target, HaltResult *result, GError **error);
    /* Ends it at the start of the next batch instead, which saves a round trip. May be NULL. */
    void (*add_release)(Target *target, Batch *batch);

    /*
     * Puts the core's run state right. With `ours` a halt of the profiler's may still stand, and is
     * ended. Sets *overran if a batch has resumed the core from a halt that was not the profiler's,
     * and halts it again.
     */
    bool (*recover)(Target *target, bool ours, bool *overran, GError **error);

    /* Halt, read and resume in one go. NULL if `may_batch` is never set. */
    void (*add_sample)(Target *target, Batch *batch, const GArray *addresses);
    HaltResult (*decode_sample)(Target *target, const uint32_t *words);
} HaltOps;

/* What a stream has brought since the last fetch. */
typedef struct {
    GArray *samples; /* TraceSample */
    unsigned lost;
    bool clock_stops_in_sleep; /* and with it the samples */
    const char *unfit;         /* NULL, or why further samples would be biased */
    const char *trouble;       /* NULL, or why no samples come although nothing fails */
} StreamFetch;

/* Samples that the core times and sends by itself. `stream` is what `open` returned. */
typedef struct {
    /* Fails as `open` would for want of means in the core or the probe. Touches no pin. */
    bool (*check)(Target *target, GError **error);
    void *(*open)(Target *target, const TraceRequest *request, Nanoseconds *period, GError **error);
    bool (*prepare)(void *stream, GError **error);
    bool (*close)(void *stream, GError **error);

    /* The accesses that go with each fetch. The fetch gets their words, and may amend `status`. */
    void (*add_upkeep)(void *stream, Batch *batch);
    bool (*fetch)(void *stream, const uint32_t *words, CoreStatus *status, StreamFetch *fetch,
                  GError **error);
} StreamOps;

/* Appends a read of each of the addresses (uint64_t), which may be NULL. */
static inline void batch_read_each(Batch *batch, const GArray *addresses)
{
    for (unsigned i = 0; addresses && i < addresses->len; i++)
        batch_read(batch, g_array_index(addresses, uint64_t, i));
}
