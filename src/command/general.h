/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands that need no hardware: output, waiting, ending. */
#pragma once

#include "command/session.h"

/* Front ends look for OpenOCD's name and a version. */
#define VERSION_LINE PACKAGE_STRING ", compatible with Open On-Chip Debugger 0.12.0"

void general_commands_register(Session *session);

/* Runs the scripts in the variable `pre_shutdown_commands`. A failure is logged. */
void general_run_pre_shutdown_commands(Session *session);
