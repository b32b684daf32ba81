/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The timing of the link between host and probe.
 *
 * A front end carries out each request as soon as it comes, between host_link_begin() and
 * host_link_end(). The link moves the timeline to the instant at which a real probe would have
 * begun, and holds the reply back until a real probe could have delivered it. The latencies of
 * requests in flight overlap; their time on the wire does not.
 *
 * In lockstep the host counts as infinitely fast: it sent each request at the moment when the
 * reply `depth` requests earlier reached it. A host that shares the simulated clock can tell when
 * it really did. */
#pragma once

#include "sim/probe/front_end.h"

typedef struct {
    SimTime latency; /* of a round trip; half is spent each way */
    SimTime frame;   /* if not 0, one packet moves each way per frame, at the frame's start */
    unsigned depth;  /* requests that the probe can hold, at least 1 */
    bool throttles;  /* a request beyond `depth` waits its turn; otherwise it is also a breach */
} HostLinkModel;

typedef struct HostLink HostLink;

/* Called from the main loop, in order, when a reply is due. It must not free the link. */
typedef void HostLinkDeliver(void *context, const uint8_t *reply, size_t size);

HostLink *host_link_new(const Bench *bench, HostLinkModel model, HostLinkDeliver *deliver,
                        void *context);

/* Drops the replies that are not yet due. Accepts NULL. */
void host_link_free(HostLink *link);

/* The host sent the next request at this time. */
void host_link_set_send_time(HostLink *link, SimTime sent);

/* While a reply is being delivered: when it was due. */
SimTime host_link_due_time(const HostLink *link);

void host_link_begin(HostLink *link);

/* Copies the reply. With `size` 0 the request has none, and nothing is delivered. */
void host_link_end(HostLink *link, const uint8_t *reply, size_t size);
