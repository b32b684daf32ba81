/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the access ports of a debug port. */
#pragma once

#include "port/dap.h"

/*
 * Where a MEM-AP may be, as uint64_t. ADIv6 lists them in ROM tables (Arm IHI 0074, part D). ADIv5
 * has no list, so there these are the first few numbers.
 */
GArray *dap_list_access_ports(Dap *dap, GError **error);
