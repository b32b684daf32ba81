/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A front end is a way for a host to reach the wire: a TCP protocol or an emulated probe.
 * All of them run on GLib's default main context. A new one is a row in front_end.c. */
#pragma once

#include "sim/breaches.h"
#include "sim/wire.h"

/* What the user asked of the probe. A zero leaves the choice to the front end. */
typedef struct {
    SimTime latency;  /* of a round trip */
    bool has_latency; /* else a USB probe has its own */
    unsigned packet_size;
    unsigned packet_count;
    bool lacks_atomic_commands;
} ProbeSettings;

/* What a front end is plugged into. It outlives every front end. */
typedef struct {
    Wire *wire;
    Timeline *timeline;
    Breaches *breaches;
    ProbeSettings settings;
} Bench;

typedef struct {
    /* Makes the front end's state, and adds the options that fill it in. */
    void *(*create)(GOptionGroup *options);

    /* Starts to serve if the options ask for that, and then prints one line "NAME ADDRESS" on
     * stdout for each place where it listens. */
    bool (*start)(void *self, const Bench *bench, GError **error);

    /* Pulls the cable to the host, or puts it back. Called from the main loop, never from inside
     * a wire call, and also when the front end is not serving. */
    void (*set_plugged)(void *self, bool plugged);

    /* Also called when `start` failed or never ran. */
    void (*destroy)(void *self);
} FrontEnd;

extern const FrontEnd cmsis_dap_tcp_front_end;
extern const FrontEnd remote_bitbang_front_end;
extern const FrontEnd usb_front_end;

/* Every front end, then NULL. */
extern const FrontEnd *const front_ends[];
