/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arm's CMSIS-DAP protocol. */
#pragma once

#include "adapter/adapter.h"

extern const AdapterDriver cmsis_dap_driver;
