/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cortex-A and Cortex-R cores: ARMv7-A, ARMv7-R and ARMv8-A. */
#pragma once

#include "target/target.h"

extern const TargetType cortex_a_type, cortex_r4_type, aarch64_type;

/* What a config may say beyond any Target's settings. A base of 0 is found in the ROM table. */
typedef struct {
    uint64_t cti_base, pmu_base;
    uint64_t cti_ap;
    bool has_memory_ap;
    uint64_t memory_ap; /* reaches memory, by the core's own addresses, while the core runs */
} CortexASettings;

/* NULL for a target of another family. */
CortexASettings *cortex_a_settings(Target *target);
