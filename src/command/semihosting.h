/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `arm semihosting` commands, and what becomes of firmware that exits. */
#pragma once

#include "command/session.h"

void semihosting_commands_register(Session *session);
