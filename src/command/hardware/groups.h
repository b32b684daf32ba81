/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each file of this folder registers a group of commands. */
#pragma once

#include "command/arguments.h"
#include "command/session.h"

#include <inttypes.h>

void adapter_commands_register(Session *session);
void breakpoint_commands_register(Session *session);
void component_commands_register(Session *session);
void core_commands_register(Session *session);
void dap_commands_register(Session *session);
void flash_commands_register(Session *session);
void image_commands_register(Session *session);
void init_commands_register(Session *session);
void memory_commands_register(Session *session);
void polling_commands_register(Session *session);
void register_commands_register(Session *session);
void reset_commands_register(Session *session);
void reset_line_commands_register(Session *session);
void riscv_commands_register(Session *session);
void run_commands_register(Session *session);
void scan_commands_register(Session *session);
void tap_commands_register(Session *session);
void target_commands_register(Session *session);
void trace_port_commands_register(Session *session);
void transport_commands_register(Session *session);
void unimplemented_commands_register(Session *session);

/* Makes the name of a new DAP a command. */
void dap_commands_add_object(Board *board, Dap *dap);
