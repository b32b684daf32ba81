/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Registers and fields of the RISC-V Debug Specification, versions 0.13 and 1.0. */
#pragma once

/* The Debug Module. */
enum {
    DM_DATA0 = 0x04,
    DM_CONTROL = 0x10,
    DM_STATUS = 0x11,
    DM_ABSTRACTCS = 0x16,
    DM_COMMAND = 0x17,
    DM_ABSTRACTAUTO = 0x18,
    DM_PROGBUF0 = 0x20,
    DM_AUTHDATA = 0x30,
    DM_SBCS = 0x38,
    DM_SBADDRESS0 = 0x39,
    DM_SBADDRESS1 = 0x3A,
    DM_SBDATA0 = 0x3C,
};

#define CONTROL_HALTREQ 0x80000000u
#define CONTROL_RESUMEREQ 0x40000000u
#define CONTROL_HARTRESET 0x20000000u
#define CONTROL_ACKHAVERESET 0x10000000u
#define CONTROL_HARTSEL 0x03FFFFC0u
#define CONTROL_NDMRESET 0x00000002u
#define CONTROL_DMACTIVE 0x00000001u

/* With one hart selected, `all` and `any` agree. These are the `all` bits. */
enum {
    STATUS_VERSION = 0xF,
    STATUS_AUTHENTICATED = 1 << 7,
    STATUS_HALTED = 1 << 9,
    STATUS_RUNNING = 1 << 11,
    STATUS_UNAVAILABLE = 1 << 13,
    STATUS_NONEXISTENT = 1 << 15,
    STATUS_RESUMEACK = 1 << 17,
    STATUS_HAVERESET = 1 << 19,
    STATUS_IMPEBREAK = 1 << 22,

    VERSION_0_13 = 2,
    VERSION_1_0 = 3,
};

enum {
    ABSTRACTCS_DATACOUNT = 0xF, /* never 0, unless the module is off or locked */
    ABSTRACTCS_ERROR_SHIFT = 8,
    ABSTRACTCS_ERROR = 7 << ABSTRACTCS_ERROR_SHIFT,
    ABSTRACTCS_BUSY = 1 << 12,

    COMMAND_WRITE = 1 << 16,
    COMMAND_TRANSFER = 1 << 17,
    COMMAND_POSTEXEC = 1 << 18,
    COMMAND_SIZE_SHIFT = 20, /* the logarithm of the bytes */
    COMMAND_ACCESS_MEMORY = 2 << 24,
};

/* Register numbers, as an abstract command has them. */
enum {
    CSR_FFLAGS = 0x001,
    CSR_FCSR = 0x003,
    CSR_MSTATUS = 0x300,
    CSR_MISA = 0x301,
    CSR_TSELECT = 0x7A0,
    CSR_TDATA1 = 0x7A1,
    CSR_TDATA2 = 0x7A2,
    CSR_DCSR = 0x7B0,
    CSR_DPC = 0x7B1,
    REGNO_X0 = 0x1000,
    REGNO_F0 = 0x1020,
};

enum {
    DCSR_PRIVILEGE = 3,
    DCSR_STEP = 1 << 2,
    DCSR_CAUSE_SHIFT = 6,
    DCSR_EBREAKU = 1 << 12,
    DCSR_EBREAKS = 1 << 13,
    DCSR_EBREAKM = 1 << 15,
    DCSR_EBREAKS_ALL = DCSR_EBREAKU | DCSR_EBREAKS | DCSR_EBREAKM,
};

typedef enum {
    CAUSE_EBREAK = 1,
    CAUSE_TRIGGER,
    CAUSE_REQUEST,
    CAUSE_STEP,
} HaltCause;

static inline HaltCause dcsr_cause(unsigned dcsr)
{
    return dcsr >> DCSR_CAUSE_SHIFT & 7;
}

#define INSTRUCTION_EBREAK 0x00100073u
#define INSTRUCTION_C_EBREAK 0x9002u
