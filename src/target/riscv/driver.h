/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RISC-V harts behind a JTAG transport. A target is one hart; `core_id` is its index. */
#pragma once

#include "port/dmi.h"
#include "target/target.h"

extern const TargetType riscv_type;

typedef enum {
    PATH_PROGRAM_BUFFER,
    PATH_SYSTEM_BUS,
    PATH_ABSTRACT,
    PATH_COUNT,
} MemoryPath;

/* An empty one stands for the order above. */
typedef struct {
    unsigned paths[PATH_COUNT]; /* MemoryPath */
    unsigned count;
} MemoryOrder;

/* What all harts have in common. Zeros stand for the defaults. */
typedef struct {
    DmiInstructions instructions;
    Nanoseconds command_timeout, reset_timeout;
    unsigned ignored_ebreaks; /* DCSR_EBREAK bits: in those modes ebreak is left to the firmware */
    bool spares_running_harts;
} RiscvSettings;

/* Must follow target_new(). The settings are not copied, and may change later. */
void riscv_use_settings(Target *target, const RiscvSettings *settings);

void riscv_set_memory_order(Target *target, MemoryOrder order);

/* Adds a register to those that the hart shows. Before it is examined. */
void riscv_expose_csr(Target *target, unsigned number, const char *name);

/* Reads or writes a register of the Debug Module, whether or not the hart could be examined. */
bool riscv_access_module(Target *target, unsigned address, bool write, uint32_t *value,
                         GError **error);
