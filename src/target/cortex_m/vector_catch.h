/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halting a Cortex-M as it takes a fault or a reset. */
#pragma once

#include "target/target.h"

/* Their bits in DEMCR. ARMv6-M has only the hard fault and the reset. */
typedef enum {
    CATCH_RESET = 1 << 0,
    CATCH_MEMORY_FAULT = 1 << 4,
    CATCH_NO_COPROCESSOR = 1 << 5,
    CATCH_CHECK_ERROR = 1 << 6,
    CATCH_STATE_ERROR = 1 << 7,
    CATCH_BUS_FAULT = 1 << 8,
    CATCH_INTERRUPT_ERROR = 1 << 9,
    CATCH_HARD_FAULT = 1 << 10,
} VectorCatch;

/* These take the lock, and need an examined Cortex-M. Detaching restores what was there. */
bool cortex_m_get_vector_catches(Target *target, unsigned *catches, GError **error);
bool cortex_m_set_vector_catches(Target *target, unsigned catches, GError **error);

void cortex_m_restore_vector_catches(Target *target);
