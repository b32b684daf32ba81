/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ST-Link V2, V2-1 and V3, under both of the names that config files know it by. */
#pragma once

#include "adapter/adapter.h"

extern const AdapterDriver stlink_driver;
extern const AdapterDriver hla_driver;
