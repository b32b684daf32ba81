/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ST-Link's commands: 16 bytes and perhaps data in, a reply out. No I/O is done here. */
#pragma once

#include "sim/probe/front_end.h"

enum {
    STLINK_COMMAND_SIZE = 16
};

typedef struct {
    uint8_t major, jtag; /* 2 and 37 for V2J37 */
    uint8_t other;       /* the version of SWIM, or of mass storage */
    uint16_t vendor_id, product_id;
    bool starts_in_dfu;
    bool batch_stops_at_error; /* nobody has said which is true, so there are probes of each kind */
    SimTime item_time;         /* that the firmware spends on each access of a batch */
    bool verifies_writes; /* of single words: it reports a register that reads back otherwise */
} StlinkVersion;

typedef struct Stlink Stlink;

/* `version` must outlive the probe. */
Stlink *stlink_new(const Bench *bench, const StlinkVersion *version);
void stlink_free(Stlink *stlink);

/* How many bytes the host sends after this command. */
size_t stlink_data_size(const Stlink *stlink, const uint8_t *command);

/* The data follows the command. A command that the firmware lacks is a breach, with no reply. */
void stlink_run(Stlink *stlink, uint8_t *command, GByteArray *reply);

/* For the trace endpoint: up to `most` of the bytes whose number the host has last been told. */
size_t stlink_take_trace(Stlink *stlink, uint8_t *bytes, size_t most);
