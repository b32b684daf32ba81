/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wire side of an ST-Link, which runs the debug port and the MEM-AP itself. ST does not say
 * which accesses its firmware makes: these are the fewest that the architecture allows. */
#pragma once

#include "sim/probe/dp_master.h"

typedef enum {
    STLINK_NO_IDCODE = 0x09,
    STLINK_WRITE_NOT_VERIFIED = 0x0d,
    STLINK_AP_WAIT = 0x10,
    STLINK_AP_FAULT = 0x11,
    STLINK_AP_ERROR = 0x12,
    STLINK_AP_PARITY_ERROR = 0x13,
    STLINK_DP_WAIT = 0x14,
    STLINK_DP_FAULT = 0x15,
    STLINK_DP_ERROR = 0x16,
    STLINK_DP_PARITY_ERROR = 0x17,
    STLINK_STICKY_ERROR = 0x19,
    STLINK_BAD_AP = 0x1d,
    STLINK_OK = 0x80,
    STLINK_FAULT = 0x81,
} StlinkStatus;

enum {
    STLINK_DEBUG_PORT = 0xffff
}; /* in place of an AP's number */

typedef struct {
    DpMaster master;
    uint32_t idcode;
    bool leaves_dp_reads_posted; /* in JTAG, a quirk of some versions */
    bool lets_tar_wrap;          /* likewise */

    uint32_t select;
    uint32_t csw[UINT8_MAX + 1]; /* as last written, or 0 */
} StlinkPort;

typedef struct {
    uint8_t ap;
    uint32_t protection; /* CSW's upper three bytes, in place; 0 keeps the last */
    uint32_t address;
    unsigned width; /* bytes */
    bool increments;
    bool writes;
    uint8_t *data;
    size_t size;
} StlinkBlock;

/* Selects the protocol, reads the ID code and powers the debug domain up. */
StlinkStatus stlink_port_connect(StlinkPort *port, DpMasterMode mode);

/* A register of the DP or an AP. The upper four bits of `address` are the bank. */
StlinkStatus stlink_port_read(StlinkPort *port, unsigned ap, uint8_t address, uint32_t *value);
StlinkStatus stlink_port_write(StlinkPort *port, unsigned ap, uint8_t address, uint32_t value);

/* Stops at the first error, and clears it. */
StlinkStatus stlink_port_move(StlinkPort *port, StlinkBlock block);

StlinkStatus stlink_port_move_word(StlinkPort *port, uint8_t ap, uint32_t address, bool writes,
                                   uint32_t *value);

/* A register of the halted Cortex-M behind AP 0. */
StlinkStatus stlink_port_move_register(StlinkPort *port, uint8_t selector, bool writes,
                                       uint32_t *value);
