/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CMSIS-DAP probe's command processor: packets in, wire activity, packets out. It does no I/O
 * and knows nothing of the transport. */
#pragma once

#include "sim/probe/host_link.h"

/* What a firmware can do, and where it departs from the specification. */
typedef struct {
    const char *protocol_version;
    bool lacks_jtag, has_swo;
    bool lacks_atomic_commands;
    bool claims_atomic_commands; /* even though it lacks them */
    bool lacks_swd_sequence;     /* which came with protocol 1.2 */

    bool overshoots;         /* skips one item too many after a failed one, as Arm's before 2.1.2 */
    bool counts_first_try;   /* a match read makes as many reads as it has retries, not one more */
    bool misplaces_mismatch; /* a match read is made once, and its mismatch is flagged in bit 5 */
    bool forgets_clock;      /* DAP_SWJ_Sequence resets the clock */
    bool needs_reconnect;    /* after an unanswered transfer, until DAP_Disconnect */
    double delay_excess;     /* DAP_Delay lasts this fraction longer than asked */
    uint32_t (*round_clock)(uint32_t hertz); /* optional */
} CmsisDapFirmware;

typedef struct {
    const char *vendor, *product, *serial; /* for DAP_Info; NULL reads as absent */
    unsigned packet_size;
    unsigned packet_count;
    uint32_t max_clock_hertz; /* a faster request silently gets this; 0 for no limit */
    CmsisDapFirmware firmware;
} CmsisDapModel;

enum {
    CMSIS_DAP_MIN_PACKET = 64,
    CMSIS_DAP_MAX_PACKET = 1024
};

/* Whether a probe can have such packets. */
bool cmsis_dap_check_packets(unsigned size, unsigned count, GError **error);

typedef struct CmsisDap CmsisDap;

/* The model is copied; its strings must outlive the probe. */
CmsisDap *cmsis_dap_new(const Bench *bench, const CmsisDapModel *model);

/* Accepts NULL. */
void cmsis_dap_free(CmsisDap *dap);

/* Takes one request packet, which may be padded, and sends its response through `link`. It calls
 * host_link_begin() and host_link_end() itself, because DAP_QueueCommands packets are held back
 * until a packet of another kind follows. A request that is cut short, or a request or response
 * beyond the packet size, is a breach. */
void cmsis_dap_submit(CmsisDap *dap, HostLink *link, const uint8_t *request, size_t size);
