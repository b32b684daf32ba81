/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A list of accesses, owned by the caller. Appending cannot fail; running it is the one place to
 * check. The same type serves each level, which gives `address` its meaning: memory, the registers
 * of a debug port (adapter/transfer.h), and so on.
 *
 * Every level has a submit, which may return before anything is sent, and a collect, which waits.
 * Collect each submitted batch, in order, and leave it untouched until then. After a failure
 * `words` holds the reads that came before it; the batches behind it fail too, though the probe
 * may have run parts of them; collect them all before submitting again.
 *
 * A core may stand halted in the middle of a batch, but never during a delay. So a driver that cuts
 * batches into packets keeps what lies between two delays in one packet, if it fits.
 */
#pragma once

#include "base/clock.h"

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ACCESS_READ,   /* `count` times */
    ACCESS_SAMPLE, /* a read, `count` times, at instants that must not lock to the link's rhythm */
    ACCESS_SPIN,   /* a read, `count` times, values dropped: it takes wire time and nothing else */
    ACCESS_GUARD,  /* see batch_guard() */
    ACCESS_WRITE,
    ACCESS_DELAY, /* `value` nanoseconds, timed by the probe */
} AccessKind;

typedef struct {
    AccessKind kind;
    uint64_t address;
    uint32_t value;
    uint32_t count;
    uint8_t size;   /* bytes: 4, or in memory also 1 or 2. Values are right-aligned */
    bool increment; /* memory: part of a block, so each access is `size` past the last */
    uint32_t mask;  /* of a guard */
} Access;

typedef struct {
    GArray *accesses; /* Access */
    GArray *words;    /* uint32_t: one for each read or sample that succeeded */
    size_t reads;     /* how many words success brings */
    /*
     * Known after collect: the time that WAIT answers, idle cycles and repeated transfers added
     * between accesses with no delay between them. A core that the batch halts and resumes was
     * stopped for that much longer than the wire's speed says.
     */
    Nanoseconds wait_time;
} Batch;

Batch *batch_new(void);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Returns the index in `words` that the access's first value will have. So do the next two. */
size_t batch_add(Batch *batch, Access access);
size_t batch_read(Batch *batch, uint64_t address);
size_t batch_repeat(Batch *batch, AccessKind kind, uint64_t address, uint32_t count);
void batch_write(Batch *batch, uint64_t address, uint32_t value);
void batch_delay(Batch *batch, Nanoseconds duration);

/*
 * A read that the probe checks by itself, only where dap_checks_guards(). Unless the bits in `mask`
 * equal `value`, the batch fails with ERROR_FAULT. No write of such a batch runs after a failure in
 * it. So it must fit one packet, or is refused: 11 transfers always do, apart from reads.
 */
void batch_guard(Batch *batch, uint64_t address, uint32_t mask, uint32_t value);

static inline bool access_yields_words(const Access *access)
{
    return access->kind == ACCESS_READ || access->kind == ACCESS_SAMPLE;
}

static inline const Access *batch_access(const Batch *batch, size_t index)
{
    return &g_array_index(batch->accesses, Access, index);
}

static inline uint32_t batch_word(const Batch *batch, size_t index)
{
    return g_array_index(batch->words, uint32_t, index);
}

static inline void batch_push_word(Batch *batch, uint32_t word)
{
    g_array_append_val(batch->words, word);
}
