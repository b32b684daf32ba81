/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the access ports behind which a Cortex-M answers. */
#pragma once

#include "port/mem_ap.h"

/* The numbers (uint64_t) of the first `most` of them. A core that is off or locked is left out. */
GArray *cortex_m_list_ports(Dap *dap, unsigned most);

/* For a target that names no port. Without a core that answers, the first port on an AHB. */
bool cortex_m_find_port(Dap *dap, uint64_t *number, GError **error);
