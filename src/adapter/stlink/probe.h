/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files of the ST-Link driver share. ST publishes no specification; the commands are those
 * that OpenOCD, pyOCD and probe-rs send. None of them sends one before the last is answered.
 */
#pragma once

#include "adapter/adapter.h"
#include "adapter/worker.h"
#include "link/usb_pipe.h"

#define STLINK_COMMAND_SIZE 16
#define STLINK_AP_COUNT 256
#define STLINK_WAIT_ATTEMPTS 8

/* The first byte of a command. */
enum {
    STLINK_GET_VERSION = 0xF1,
    STLINK_DEBUG = 0xF2,
    STLINK_DFU = 0xF3,
    STLINK_SWIM = 0xF4,
    STLINK_GET_MODE = 0xF5,
    STLINK_GET_VOLTAGE = 0xF7,
    STLINK_GET_LONG_VERSION = 0xFB,
};

/* The second, after STLINK_DEBUG. */
enum {
    DEBUG_READ_32 = 0x07,
    DEBUG_WRITE_32 = 0x08,
    DEBUG_READ_8 = 0x0C,
    DEBUG_WRITE_8 = 0x0D,
    DEBUG_EXIT = 0x21,
    DEBUG_ENTER = 0x30,
    DEBUG_READ_IDS = 0x31,
    DEBUG_WRITE_WORD = 0x35,
    DEBUG_READ_WORD = 0x36,
    DEBUG_SHORT_STATUS = 0x3B,
    DEBUG_DRIVE_RESET = 0x3C,
    DEBUG_LONG_STATUS = 0x3E,
    DEBUG_START_SWO = 0x40,
    DEBUG_STOP_SWO = 0x41,
    DEBUG_COUNT_SWO = 0x42,
    DEBUG_SET_SWD_DIVISOR = 0x43,
    DEBUG_SET_JTAG_DIVISOR = 0x44,
    DEBUG_READ_REGISTER = 0x45,
    DEBUG_WRITE_REGISTER = 0x46,
    DEBUG_READ_16 = 0x47,
    DEBUG_WRITE_16 = 0x48,
    DEBUG_OPEN_AP = 0x4B,
    DEBUG_SEND_LIST = 0x51,
    DEBUG_FETCH_LIST = 0x52,
    DEBUG_READ_STREAM = 0x54,
    DEBUG_SET_CLOCK = 0x61,
    DEBUG_GET_CLOCKS = 0x62,
};

/* What came with which firmware. */
typedef enum {
    FEATURE_VOLTAGE,
    FEATURE_SWO,
    FEATURE_LONG_STATUS,
    FEATURE_SWD_DIVISOR,
    FEATURE_JTAG_DIVISOR,
    FEATURE_REGISTERS, /* of the DP and the APs */
    FEATURE_HALFWORDS,
    FEATURE_OPEN_AP,
    FEATURE_BATCHES, /* streams and lists; and with them DP banks, and a choice of AP and CSW */
} Feature;

typedef struct {
    uint8_t bytes[STLINK_COMMAND_SIZE];
} StLinkCommand;

#define DEBUG_COMMAND(...) ((StLinkCommand){{STLINK_DEBUG, __VA_ARGS__}})

typedef struct {
    bool is_open;
    uint32_t csw; /* the attributes that lists will use; 0 if unknown */
} StLinkAp;

typedef struct {
    Adapter adapter;

    UsbPipe *pipe;
    Nanoseconds usb_frame;
    Worker *worker;
    GByteArray *reply;           /* to the last command */
    unsigned hardware, firmware; /* V2J32 is 2 and 32 */

    Nanoseconds listed_read_time; /* as measured at this clock; else 0 */

    bool in_debug_mode;
    uint32_t select; /* as last written to DP_SELECT, which the firmware manages itself */
    StLinkAp aps[STLINK_AP_COUNT];

    uint8_t swo_endpoint;
    unsigned swo_baud;
    bool swo_on;
} StLink;

/* command.c */

bool stlink_has(const StLink *link, Feature feature);

/* ERROR_UNSUPPORTED, naming the firmware that `purpose` takes, unless the feature is there. */
bool stlink_require(const StLink *link, Feature feature, const char *purpose, GError **error);

/* A command and the `size` bytes, if any, that go with it. It has no reply. */
bool stlink_send(StLink *link, StLinkCommand command, const uint8_t *data, size_t size,
                 GError **error);

/* A command whose reply has exactly `size` bytes. */
bool stlink_ask(StLink *link, StLinkCommand command, size_t size, GError **error);

/* The same, where the reply starts with a status. It is repeated while the chip says WAIT. */
bool stlink_call(StLink *link, StLinkCommand command, size_t size, GError **error);

bool stlink_check_status(uint32_t status, GError **error);

/* registers.c */

extern const TransferLevel stlink_transfers;

bool stlink_open_ap(StLink *link, unsigned ap, GError **error);
bool stlink_set_csw(StLink *link, unsigned ap, uint32_t csw, GError **error);
void stlink_clear_fault(StLink *link, const GError *failure); /* if the failure was one */
bool stlink_collect(Adapter *adapter, Batch *batch, GError **error);

/* memory.c */

void stlink_submit_memory(Adapter *adapter, unsigned ap, uint32_t csw, Batch *batch);
bool stlink_time_access(Adapter *adapter, unsigned ap, uint32_t csw, uint32_t address,
                        Nanoseconds *duration, GError **error);

/* clock.c */

bool stlink_set_speed(Adapter *adapter, unsigned khz, GError **error);

/* swo.c */

extern const SwoLevel stlink_swo;

bool stlink_stop_swo(Adapter *adapter, GError **error);
