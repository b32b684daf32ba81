/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `mem_ap` type: memory behind an access port, with no core. It always counts as running. */
#pragma once

#include "target/target.h"

extern const TargetType mem_ap_type;
