/* SPDX-License-Identifier: GPL-2.0-or-later */
/* JTAG and SWD through the MPSSE engine of an FTDI chip. */
#pragma once

#include "adapter/adapter.h"

extern const AdapterDriver ftdi_driver;
