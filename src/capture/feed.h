/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hands a capture's events to its sinks. Every sink gets every event, so one reader never takes
 * samples from another. The capture's thread sends; any thread may lock the feed and read a sink.
 */
#pragma once

#include "capture/annotate/sleep.h"
#include "capture/sample.h"
#include "target/target.h"

typedef enum {
    EVENT_RUN,
    EVENT_GAP,
    EVENT_CYCLES,
    EVENT_PASS,
    EVENT_VALUE,
    EVENT_CALLS,
} EventKind;

typedef struct {
    EventKind kind;
    unsigned core; /* its number in the feed */
    union {
        Run run;
        struct {
            Nanoseconds start, end;
            GapCause cause;
        } gap;
        struct {
            uint64_t count;
            Nanoseconds run_time; /* in which the core's counter advanced that far */
            bool went_back;       /* instead, as when firmware zeroes it */
        } cycles;
        struct {
            Nanoseconds start, end;
            Nanoseconds run_time;
        } pass;
        struct {
            const char *name;
            WatchKind kind;
            unsigned bits;
            uint64_t raw;
            Nanoseconds time;
            Nanoseconds run_time; /* since the last reading, or WATCH_RESTART */
        } value;
        const Profile *calls; /* arcs, timings and call gaps that are new, by core name */
    };
} Event;

/* An implementation has this as its first member. `receive` is called with the feed locked. */
typedef struct Sink Sink;
struct Sink {
    void (*receive)(Sink *sink, const Event *event);
};

typedef struct {
    Target *target;
    const char *method; /* NULL until the core has joined the capture */
    bool clock_stops_in_sleep;
    bool sees_sleep;      /* each sample tells whether the core slept */
    SleepDetector *sleep; /* otherwise this may know */
} FeedCore;

/* Only the capture's thread writes the fields, so it may read them without the lock. */
typedef struct {
    GMutex mutex;
    GPtrArray *sinks;
    FeedCore *cores;
    unsigned core_count;
    bool has_stacks;
    Nanoseconds start, end; /* of the capture; 0 until then */
} Feed;

#define FEED_LOCKED(feed)                                                                          \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) feed_locker = g_mutex_locker_new(&(feed)->mutex)

/* The cores are numbered as the targets (Target) are. */
Feed *feed_new(const GPtrArray *targets);
void feed_free(Feed *feed);

/* The sink is borrowed until the feed is freed. */
void feed_add_sink(Feed *feed, Sink *sink);

void feed_send(Feed *feed, Event event);

/* These two need the lock. */

bool feed_knows_sleep(const Feed *feed, unsigned core);

/* The sample's kind, given all that is known by now of where its core sleeps. */
SampleKind feed_judge_kind(const Feed *feed, const SampleKey *key);
