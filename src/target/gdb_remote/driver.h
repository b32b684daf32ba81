/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A core of any architecture, behind another GDB server. */
#pragma once

#include "target/target.h"

extern const TargetType gdb_remote_type;
