/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The address space behind an ADIv6 debug port: its access ports, and the ROM table of them. */
#pragma once

#include "sim/debug/dp.h"

static inline bool root_bus_is_wide(const Dp *dp)
{
    return dp->model.address_bits > 32;
}

/* On a wide bus it lies above 4 GiB and the ports below, so a host has to get SELECT1 right. */
static inline uint64_t root_bus_table(const Dp *dp)
{
    return (uint64_t)root_bus_is_wide(dp) << 32;
}

ApResult root_bus_access(const Dp *dp, uint64_t address, bool write, uint32_t *data);
