/* SPDX-License-Identifier: GPL-2.0-or-later */
/* JTAG and SWD through a SEGGER J-Link on USB. */
#pragma once

#include "adapter/adapter.h"

extern const AdapterDriver jlink_driver;
