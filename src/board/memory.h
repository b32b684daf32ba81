/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loading memory. Flash is never written. */
#pragma once

#include "board/board.h"

#define FLASH_ADVICE PACKAGE_NAME " does not program flash: flash the firmware with your usual tool"

bool check_address_range(const Target *core, uint64_t address, uint64_t size, GError **error);

/* In words, and with the code that lies under software breakpoints. */
bool read_image_bytes(Target *core, uint64_t address, uint8_t *bytes, size_t size, GError **error);

/*
 * For an image: writes RAM, reads it back, and sets *written unless the bytes were there. For flash
 * and ROM, succeeds only if they hold the bytes already (else ERROR_UNSUPPORTED).
 */
bool board_load_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                       bool *written, GError **error);

/* For a debugger: the same for flash. Anything else is written once and not read. */
bool board_write_memory(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                        GError **error);
