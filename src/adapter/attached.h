/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The debug probes on this machine's USB. Listing them drives no pin. */
#pragma once

#include "adapter/adapter.h"

typedef struct {
    const char *driver;
    UsbId id;
    char *product, *serial; /* printable; empty if unknown */
    char *location;         /* BUS-PORT[.PORT]... */
    /* False for an FTDI chip: only a config knows what its pins are wired to. */
    bool safe_unasked;
} AttachedProbe;

/* AttachedProbe, in order of location; the array frees them. Also those we may not open. */
GPtrArray *attached_probes(GError **error);

/* A closed adapter that will open this very probe, also after a replug. */
Adapter *attached_probe_adapter(const AttachedProbe *probe, GError **error);
