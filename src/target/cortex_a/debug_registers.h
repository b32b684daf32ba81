/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The external debug registers that ARMv7 and ARMv8 have in common, as offsets and bits. */
#pragma once

enum {
    DBG_DTRRX = 0x080,
    DBG_ITR = 0x084,
    DBG_DSCR = 0x088,
    DBG_DTRTX = 0x08C,
    DBG_RCR = 0x090,
    DBG_PCSR = 0x0A0,
    DBG_OSLAR = 0x300,
    DBG_PRCR = 0x310,
    DBG_PRSR = 0x314,
    DBG_MIDR = 0xD00,

    /* Of any CoreSight component. */
    CORESIGHT_DEVAFF = 0xFA8,
    CORESIGHT_LAR = 0xFB0,
    CORESIGHT_LSR = 0xFB4,
    CORESIGHT_AUTHSTATUS = 0xFB8,
    CORESIGHT_DEVID1 = 0xFC4,
    CORESIGHT_DEVID = 0xFC8,
    CORESIGHT_DEVTYPE = 0xFCC,
    CORESIGHT_CIDR1 = 0xFF4,
    CORESIGHT_SIZE = 0x1000,
};

enum {
    DSCR_HALTING_DEBUG = 1 << 14,
    DSCR_INSTRUCTION_DONE = 1 << 24,
    DSCR_ADVANCED = 1 << 25, /* an instruction has retired; sticky */
    DSCR_TX_FULL = 1 << 29,
    DSCR_RX_FULL = 1 << 30,

    RCR_CLEAR_ERRORS = 1 << 2,
    RCR_CLEAR_ADVANCED = 1 << 3,

    PRCR_STAY_POWERED = 1 << 0,
    PRCR_WARM_RESET = 1 << 1,

    /* Those that say "was" clear on reading. */
    PRSR_POWERED = 1 << 0,
    PRSR_WAS_OFF = 1 << 1,
    PRSR_IN_RESET = 1 << 2,
    PRSR_WAS_RESET = 1 << 3,
    PRSR_OS_LOCKED = 1 << 5,
    PRSR_DOUBLE_LOCKED = 1 << 6, /* it is about to go off */
    PRSR_WAS_RESTARTED = 1 << 11,

    DEVID_PC_SAMPLE = 0xF,
};
