/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/host_link.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

typedef struct {
    SimTime due;
    size_t size;
    uint8_t bytes[];
} Reply;

struct HostLink {
    GSource source;
    const Bench *bench;
    HostLinkModel model;
    HostLinkDeliver *deliver;
    void *context;

    int timer; /* GLib's own time-outs are whole milliseconds, several round trips */
    GQueue replies;
    SimTime *answered; /* when each of the last `depth` requests was over, for the host */
    unsigned slot;     /* the current request's place in `answered` */
    SimTime sent, delivering;
    SimTime free_out_frame, free_in_frame;
};

static bool is_due(const HostLink *link, const Reply *reply)
{
    const Timeline *timeline = link->bench->timeline;
    return reply && (timeline->lockstep || reply->due <= timeline_wall(timeline));
}

/* Setting the timer also takes back an expiry. */
static void set_timer(HostLink *link)
{
    const Reply *next = g_queue_peek_head(&link->replies);
    struct itimerspec setting = {0};
    if (next) {
        int64_t microseconds = link->bench->timeline->epoch_us + next->due / MICROSECOND + 1;
        setting.it_value.tv_sec = microseconds / G_USEC_PER_SEC;
        setting.it_value.tv_nsec = microseconds % G_USEC_PER_SEC * 1000;
    }
    if (!link->bench->timeline->lockstep)
        timerfd_settime(link->timer, TFD_TIMER_ABSTIME, &setting, NULL);
}

static gboolean prepare(GSource *source, int *timeout)
{
    HostLink *link = (HostLink *)source;
    *timeout = -1;
    return is_due(link, g_queue_peek_head(&link->replies));
}

static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback,
                         G_GNUC_UNUSED void *data)
{
    HostLink *link = (HostLink *)source;
    while (is_due(link, g_queue_peek_head(&link->replies))) {
        g_autofree Reply *reply = g_queue_pop_head(&link->replies);
        link->delivering = reply->due;
        link->deliver(link->context, reply->bytes, reply->size);
    }
    set_timer(link);
    return G_SOURCE_CONTINUE;
}

HostLink *host_link_new(const Bench *bench, HostLinkModel model, HostLinkDeliver *deliver,
                        void *context)
{
    static GSourceFuncs functions = {.prepare = prepare, .dispatch = dispatch};
    HostLink *link = (HostLink *)g_source_new(&functions, sizeof *link);
    link->bench = bench;
    link->model = model;
    link->deliver = deliver;
    link->context = context;
    link->answered = g_new0(SimTime, model.depth);
    link->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (link->timer < 0)
        g_error("cannot create a timer: %s", g_strerror(errno));
    g_source_add_unix_fd(&link->source, link->timer, G_IO_IN);
    g_source_attach(&link->source, NULL);
    return link;
}

void host_link_free(HostLink *link)
{
    if (!link)
        return;
    g_source_destroy(&link->source);
    close(link->timer);
    g_queue_clear_full(&link->replies, g_free);
    g_free(link->answered);
    g_source_unref(&link->source);
}

/* When a packet that is ready at `instant` moves. It uses up that frame. */
static SimTime take_frame(const HostLink *link, SimTime instant, SimTime *first_free)
{
    SimTime frame = link->model.frame;
    if (!frame)
        return instant;
    SimTime start = MAX((instant + frame - 1) / frame * frame, *first_free);
    *first_free = start + frame;
    return start;
}

void host_link_set_send_time(HostLink *link, SimTime sent)
{
    link->sent = sent;
}

SimTime host_link_due_time(const HostLink *link)
{
    return link->delivering;
}

void host_link_begin(HostLink *link)
{
    Timeline *timeline = link->bench->timeline;
    if (!link->model.throttles && link->replies.length >= link->model.depth)
        breach(link->bench->breaches, "more than %u requests are in flight", link->model.depth);

    SimTime sent = MAX(link->answered[link->slot], link->sent);
    if (!timeline->lockstep)
        sent = MAX(sent, timeline_wall(timeline));
    SimTime arrival = take_frame(link, sent + link->model.latency / 2, &link->free_out_frame);
    if (arrival > timeline->now)
        wire_wait(link->bench->wire, arrival - timeline->now);
}

void host_link_end(HostLink *link, const uint8_t *reply, size_t size)
{
    SimTime due = link->bench->timeline->now;
    if (size) {
        /* A reply misses the frame that brought its request, however little there was to do. */
        due = take_frame(link, due + 1, &link->free_in_frame) + link->model.latency / 2;
        Reply *copy = g_malloc(sizeof *copy + size);
        *copy = (Reply){.due = due, .size = size};
        memcpy(copy->bytes, reply, size);
        g_queue_push_tail(&link->replies, copy);
        if (link->replies.length == 1)
            set_timer(link);
    }
    link->answered[link->slot] = due;
    link->slot = (link->slot + 1) % link->model.depth;
}
