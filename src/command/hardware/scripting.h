/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tcl as the scripting language of a board. */
#pragma once

#include "command/board.h"

/* A board whose events and hooks run in the session. */
Board *scripted_board_new(Session *session);

/* Once that is the session's board. */
void hardware_commands_register(Session *session);
