/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One channel of an FTDI chip in MPSSE mode, as a stream of bytes each way. */
#pragma once

#include "link/usb_device.h"

typedef struct FtdiChip FtdiChip;

extern const UsbKind ftdi_kind;

/* Channel 0 is A. All its pins are inputs until a command says otherwise. */
FtdiChip *ftdi_chip_open(const UsbFilter *filter, unsigned channel, GError **error);

/* The pins stay as they are. */
void ftdi_chip_close(FtdiChip *chip);

/* An H part, as against an FT2232C or D. */
bool ftdi_chip_is_high_speed(const FtdiChip *chip);

/* Returns at once. The chip's replies are taken in meanwhile, so that it never stalls. */
void ftdi_chip_write(FtdiChip *chip, const GByteArray *commands);

/* The next `size` bytes, valid until the next call. NULL if they do not come in time. */
const uint8_t *ftdi_chip_read(FtdiChip *chip, size_t size, Nanoseconds timeout, GError **error);
