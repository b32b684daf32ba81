/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The choices that the RISC-V Debug Specification leaves to a chip. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    MOST_HARTS = 4,
    MOST_TRIGGERS = 8,
    LONGEST_PROGRAM = 16,
};

/* doc/cores-riscv.md says what each means. */
typedef struct {
    uint32_t v1, harts, triggers, idle;
    uint32_t abstract_csr, abstract_memory, sysbus;
    uint32_t progbuf, impebreak, progbuf_spoils_dpc;
    uint32_t late_triggers, icache;
} RiscvFeatures;

/* `text` is NAME=NUMBER pairs between commas, or NULL. */
bool riscv_features_parse(const char *text, RiscvFeatures *features, GError **error);
