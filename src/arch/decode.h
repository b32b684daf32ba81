/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few instructions that matter to an unwinder: calls, returns, and what moves the stack. */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

/* Where instructions come from. read() returns NULL where there is no code. */
typedef struct {
    const uint8_t *(*read)(const void *context, uint64_t address, uint64_t size);
    const void *context;
    unsigned address_size; /* tells RV32 from RV64 */
} CodeReader;

#define THUMB_FIRST_WIDE 0xE800 /* halfwords from here up begin a 32-bit instruction */

/* Registers by their DWARF numbers. */
enum {
    ARM_SP = 13,
    ARM_LR,
    ARM_PC,
    A64_FP = 29,
    A64_LR,
    A64_SP,
    RISCV_RA = 1,
    RISCV_SP,
    RISCV_T0 = 5,
};

#define ARM_ALWAYS 0xE

typedef enum {
    EFFECT_OTHER,
    EFFECT_HINT,           /* in A64, where some of them sign and check the return address */
    EFFECT_CALL,           /* to `target` */
    EFFECT_CALL_REGISTER,  /* to where some register points */
    EFFECT_SAVE_CALL,      /* to `target`, with the way back in RISC-V's T0 */
    EFFECT_JUMP,           /* to `target` */
    EFFECT_JUMP_REGISTER,  /* to where `source` points */
    EFFECT_MOVE,           /* from `source` to `destination` */
    EFFECT_STACK,          /* loads from the stack or stores to it, or moves its pointer */
    EFFECT_MACHINE_RETURN, /* RISC-V's MRET */
    EFFECT_TRAP_RETURN,    /* any other return from a trap, or a change of where MRET leads */
} EffectKind;

typedef struct {
    EffectKind kind;
    unsigned size; /* of the instruction; 0 where there is no code */
    bool conditional;
    unsigned condition; /* A32's, if so */
    uint64_t target;
    bool far; /* either half of RISC-V's AUIPC and JR, which leave a function only as a tail call */
    unsigned source, destination;

    /* Registers are loaded from successive words at SP + load_offset. Then SP changes. */
    uint8_t loads[16];
    unsigned load_count;
    unsigned store_count; /* in A64: so many of `loads` are stored there instead */
    int64_t load_offset, sp_change;
} Effect;

typedef Effect (*Decoder)(const CodeReader *reader, uint64_t address);

Effect decode_thumb(const CodeReader *reader, uint64_t address);
Effect decode_a32(const CodeReader *reader, uint64_t address);
Effect decode_a64(const CodeReader *reader, uint64_t address);
Effect decode_riscv(const CodeReader *reader, uint64_t address);

/* The instruction that ends at `address`, if it is not EFFECT_OTHER. */
Effect decode_before(Decoder decode, const CodeReader *reader, uint64_t address);

/* Whether Arm's flags, in the top bits of `status`, meet a condition. */
bool arm_condition_holds(unsigned condition, uint32_t status);

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2u << (high - low)) - 1);
}

static inline int64_t signed_value(uint32_t value, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (value ^ sign) - sign;
}

static inline bool effect_calls(const Effect *effect)
{
    return effect->kind == EFFECT_CALL || effect->kind == EFFECT_CALL_REGISTER;
}
