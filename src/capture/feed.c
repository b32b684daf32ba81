/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/feed.h"

Feed *feed_new(const GPtrArray *targets)
{
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){.sinks = g_ptr_array_new(),
                   .cores = g_new(FeedCore, targets->len),
                   .core_count = targets->len};
    g_mutex_init(&feed->mutex);
    for (unsigned i = 0; i < targets->len; i++)
        feed->cores[i] = (FeedCore){.target = targets->pdata[i], .sleep = sleep_detector_new()};
    return feed;
}

void feed_free(Feed *feed)
{
    for (unsigned i = 0; i < feed->core_count; i++)
        sleep_detector_free(feed->cores[i].sleep);
    g_free(feed->cores);
    g_ptr_array_unref(feed->sinks);
    g_mutex_clear(&feed->mutex);
    g_free(feed);
}

void feed_add_sink(Feed *feed, Sink *sink)
{
    FEED_LOCKED(feed);
    g_ptr_array_add(feed->sinks, sink);
}

void feed_send(Feed *feed, Event event)
{
    FEED_LOCKED(feed);
    for (unsigned i = 0; i < feed->sinks->len; i++) {
        Sink *sink = feed->sinks->pdata[i];
        sink->receive(sink, &event);
    }
}

bool feed_knows_sleep(const Feed *feed, unsigned core)
{
    return feed->cores[core].sees_sleep || sleep_detector_is_sure(feed->cores[core].sleep);
}

SampleKind feed_judge_kind(const Feed *feed, const SampleKey *key)
{
    const SleepDetector *sleep = feed->cores[key->core].sleep;
    bool asleep = key->kind != SAMPLE_UNSAMPLED &&
                  sleep_detector_says_asleep(sleep, key->depth > 0, key->depth ? key->stack[0] : 0);
    return asleep && sleep_detector_is_sure(sleep) ? SAMPLE_ASLEEP : key->kind;
}
