/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the CMSIS-DAP driver share. */
#pragma once

#include "adapter/adapter.h"
#include "adapter/cmsis_dap/addressing.h"
#include "adapter/cmsis_dap/pacing.h"

/* With none, free-dap would not read at all. */
#define LEAST_MATCH_RETRIES 1

/* How often the probe repeats a transfer that the chip answers with WAIT. */
#define WAIT_RETRIES 4096

typedef struct Backend Backend;

typedef struct {
    Adapter adapter;

    const Backend *backend;
    char *host;
    uint16_t port;
    int usb_interface; /* negative: found by its name */
    bool one_at_a_time;

    UsbDevice *device; /* NULL on a network */
    Channel *channel;
    uint8_t tap_index;
    unsigned transfer_clocks;
    unsigned wire_hz;   /* once all that is submitted has run; 0 if unknown */
    double delay_scale; /* how many times longer than asked DAP_Delay lasts */
    bool cannot_spin;   /* it does not repeat a match read as the specification says */
    bool unanswered;    /* a transfer was, since the last DAP_Connect */
    Addressing addressing;
    Pacing pacing;
    bool has_swo;
    unsigned swo_buffer_size;
} Probe;

extern const ClockLevel cmsis_dap_clocks;
extern const TransferLevel cmsis_dap_transfers;
extern const SwoLevel cmsis_dap_swo;

/* Reads the first `size` bytes of a numeric item of DAP_Info. */
bool probe_read_info(Channel *channel, uint8_t item, unsigned size, unsigned *value,
                     GError **error);

/* Adds DAP_TransferConfigure to the job being built. */
void probe_configure_transfers(Probe *probe, uint16_t match_retries);

/* Adds DAP_Connect and the settings again, if the chip has not answered and no reset is asserted.
 */
void probe_reconnect(Probe *probe);

/* Adds DAP_SWJ_Clock to it, unless the wire has that clock already. */
void probe_use_clock(Probe *probe, unsigned hz);

/* Waits for the oldest job. */
bool probe_collect(Probe *probe, GError **error);

PacketLink *probe_open_tcp(Probe *probe, GError **error);

/* delay.c */

/* Adds DAP_Delay to the job being built, as often as the duration needs. */
#define DAP_DELAY_SIZE 3
void probe_add_delay(Probe *probe, Nanoseconds duration);

/* Measures delay_scale, while no job is pending. */
bool probe_calibrate_delay(Probe *probe, GError **error);

/* usb.c */

extern const UsbKind cmsis_dap_kind;

/* The first takes bulk endpoints where the probe has them, else HID. */
PacketLink *probe_open_usb(Probe *probe, GError **error);
PacketLink *probe_open_bulk(Probe *probe, GError **error);
PacketLink *probe_open_hid(Probe *probe, GError **error);

/* Corrects what the firmware claims by what is known of it. */
void probe_apply_quirks(Probe *probe);
