/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loading memory. Flash is never written. */
#pragma once

#include "board/board.h"

#define FLASH_ADVICE PACKAGE_NAME " does not program flash: flash the firmware with your usual tool"

bool check_address_range(const Target *core, uint64_t address, uint64_t size, GError **error);

/* In words, and with the code that lies under software breakpoints. */
bool read_image_bytes(Target *core, uint64_t address, uint8_t *bytes, size_t size, GError **error);

/*
 * Writes RAM. For flash, and other memory that does not take writes, succeeds only if it already
 * holds the bytes, and otherwise says to flash with the usual tool (ERROR_UNSUPPORTED).
 */
bool board_load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                       GError **error);

/* board_load_memory(), which also sets *written if the bytes were not there before. */
bool load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                 bool *written, GError **error);
