/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fields of the debug port's registers (chapter B2 of Arm IHI 0031 and IHI 0074). */
#pragma once

/* Those that only ADIv6 has, with their bank in bits 7:4. */
enum {
    DP_IDR1 = 0x10,
    DP_BASEPTR0 = 0x20,
    DP_BASEPTR1 = 0x30,
    DP_SELECT1 = 0x54,
};

#define DPIDR_VERSION(id) ((id) >> 12 & 0xF)
#define DPIDR1_ADDRESS_BITS 0x7Fu
#define BASEPTR_VALID (1u << 0)

enum {
    ABORT_TRANSFER = 1 << 0,
    ABORT_CLEAR_OVERRUN = 1 << 4,
    ABORT_CLEAR_ALL = 0x1E,
};

#define CTRL_DETECT_OVERRUN (1u << 0)
#define CTRL_STICKY_OVERRUN (1u << 1)
#define CTRL_STICKY_COMPARE (1u << 4)
#define CTRL_STICKY_ERROR (1u << 5)
#define CTRL_DEBUG_POWER (1u << 28)
#define CTRL_DEBUG_POWER_ACK (1u << 29)
#define CTRL_SYSTEM_POWER (1u << 30)
#define CTRL_SYSTEM_POWER_ACK (1u << 31)
#define CTRL_POWER (CTRL_DEBUG_POWER | CTRL_SYSTEM_POWER)

#define SELECT_AP_SHIFT 24
#define SELECT_AP_BANK 0xF0u
#define SELECT_ADDRESS 0xFFFFFFF0u /* ADIv6 has this for the two above */
#define SELECT_DP_BANK 0x0Fu
