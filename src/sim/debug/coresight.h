/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How CoreSight components identify themselves, and the ROM tables that list them. */
#pragma once

#include "sim/board.h"

enum {
    COMPONENT_SIZE = 0x1000,
    COMPONENT_DEVARCH = 0xFBC,
    COMPONENT_ID_OFFSET = 0xFD0,
};

typedef enum {
    CLASS_ROM_TABLE = 0x1,
    CLASS_CORESIGHT = 0x9,
    CLASS_GENERIC = 0xE,
} ComponentClass;

/* The ID register at `offset` of a component by Arm; 0 where there is none. */
uint32_t component_id(ComponentClass class, unsigned part, uint32_t offset);

/* The same for one of the CoreSight class, which also names the architecture that it follows. */
uint32_t coresight_id(unsigned architecture, unsigned part, uint32_t offset);

/* `components` are base addresses. */
void rom_table_add(Bus *bus, uint32_t base, unsigned part, const uint32_t *components,
                   unsigned count);
