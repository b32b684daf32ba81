/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `profile kernel`, which describes a kernel for -tasks. */
#pragma once

#include "command/command.h"
#include "rtos/rtos.h"

/* Their data is a GArray of RtosDescription, which they keep with the latest first. */
extern const Command kernel_commands[];
