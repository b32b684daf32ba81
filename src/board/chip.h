/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognising a chip, and keeping the debug settings of its family in force. */
#pragma once

#include "board/families.h"
#include "port/mem_ap.h"

/* How long a chip that sleeps with its debug port off is given to wake up. */
#define WAKE_TIMEOUT SECOND

static inline bool worth_retrying(const GError *failure, Nanoseconds deadline)
{
    return !error_is(failure, ERROR_LINK) && clock_now() < deadline;
}

typedef struct {
    const ChipFamily *family; /* NULL unless one is recognised */
    MemAp *ap;
    bool leave_alone; /* the user does not want the settings */
    bool from_config; /* a config file chose the settings, and made them at first */
    uint32_t wanted[MAX_DEBUG_SETTINGS];
    uint32_t added[MAX_DEBUG_SETTINGS]; /* those of the wanted bits that were clear */
    Nanoseconds last_reset, next_check;
} Chip;

/* Sets the family, unless the chip behind access port `ap` is unknown. Only reads. */
void chip_recognise(Chip *chip, Dap *dap, uint64_t ap);

/* The same after a config's examine-end handler. Only the settings that are in force are wanted. */
void chip_adopt_settings(Chip *chip, Dap *dap, uint64_t ap);

/* Sets the bits that are clear. While the chip does not answer, tries again up to `deadline`. */
bool chip_apply_settings(Chip *chip, Nanoseconds deadline, GError **error);

/*
 * For each poll: sets again what a reset or the firmware has cleared. A config's settings are kept
 * only after a reset and during a capture, since scripts may clear them on purpose.
 */
void chip_keep_settings(Chip *chip, bool was_reset, bool in_capture);

/* Clears the bits that were added. */
void chip_restore_settings(Chip *chip);

/* Lets a SAM's core run, which its DSU holds after a reset during which SWCLK was low. */
bool sam_end_reset_extension(MemAp *ap, GError **error);
