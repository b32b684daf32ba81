/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ARMv6-M, ARMv7-M and ARMv8-M cores. */
#pragma once

#include "target/target.h"

extern const TargetType cortex_m_type;
