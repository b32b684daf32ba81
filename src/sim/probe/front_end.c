/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/front_end.h"

const FrontEnd *const front_ends[] = {
    &cmsis_dap_tcp_front_end,
    &remote_bitbang_front_end,
    &usb_front_end,
    NULL,
};
