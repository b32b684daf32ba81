/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps writes from going astray after a failure. A DAP_Transfer stops at its first error, but the
 * probe still runs the commands that it holds behind that one, with whatever SELECT, CSW and TAR
 * were left. So a command that writes first repeats those which an unanswered command changes.
 */
#pragma once

#include "adapter/batch.h"
#include "adapter/cmsis_dap/channel.h"

typedef struct {
    uint32_t value;      /* if every transfer so far succeeds */
    uint64_t changed_in; /* the packet's number */
    bool in_doubt;       /* for the command being built */
} AddressRegister;

typedef struct {
    AddressRegister select, csw, tar;
} Addressing;

/* SELECT, CSW, TAR, and SELECT again. */
#define MOST_REPEATED_WRITES 4

/* A DAP_Transfer starts in the packet being built. */
void addressing_begin_command(Addressing *addressing, const Channel *channel);

/* Whether a transfer reaches through the access port, with `select` in SELECT. */
bool addressing_is_data(uint32_t select, unsigned address);

/*
 * Lists the writes that put `select` in SELECT beyond doubt, and for data also make sure of CSW and
 * TAR. Returns how many there are.
 */
unsigned addressing_list_repeats(const Addressing *addressing, uint32_t select, bool for_data,
                                 Access writes[MOST_REPEATED_WRITES]);

/* One transfer was added: of the batch, or from that list. */
void addressing_note(Addressing *addressing, const Channel *channel, const Access *transfer);
void addressing_note_repeat(Addressing *addressing, const Channel *channel, const Access *write);
