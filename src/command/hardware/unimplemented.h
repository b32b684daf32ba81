/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers for the rows of OpenOCD's commands that are not implemented. */
#pragma once

#include "command/command.h"

/* Keeps the arguments, and returns them when there are none. */
bool handle_recorded(Call *call, GError **error);
bool handle_refused(Call *call, GError **error);
