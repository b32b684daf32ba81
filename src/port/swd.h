/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sequences that get an SWD port's attention (Arm IHI 0031, chapters B4 and B5). */
#pragma once

#include "adapter/clocks.h"

/* Each of the three ends in a line reset. A read of DPIDR must follow, or else TARGETSEL. */
void swd_line_reset(Clocks *clocks);
void swd_switch_from_jtag(Clocks *clocks);
void swd_wake_from_dormant(Clocks *clocks);

/* Picks one port of a multi-drop wire. A read of DPIDR must follow. */
void swd_select_target(Clocks *clocks, uint32_t target_select);
