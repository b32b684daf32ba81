/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "arch/decode.h"

static const uint8_t *read_code(const CodeReader *reader, uint64_t address, unsigned size)
{
    return reader->read(reader->context, address, size);
}

static Effect transfer(bool links, uint64_t target)
{
    return (Effect){links ? EFFECT_CALL : EFFECT_JUMP, .target = target};
}

static Effect transfer_by_register(bool links, unsigned source)
{
    return (Effect){links ? EFFECT_CALL_REGISTER : EFFECT_JUMP_REGISTER, .source = source};
}

static Effect move_sp(int64_t change)
{
    return (Effect){EFFECT_STACK, .sp_change = change};
}

static Effect load(unsigned number, int64_t offset, int64_t sp_change)
{
    return (Effect){EFFECT_STACK, .loads = {number}, .load_count = 1, .load_offset = offset,
                    .sp_change = sp_change};
}

/* Instructions are little-endian even where data is not. */
static Effect decode_with(Effect (*decode)(uint32_t, const CodeReader *, uint64_t),
                          const CodeReader *reader, uint64_t address, unsigned size)
{
    const uint8_t *code = read_code(reader, address, size);
    if (!code)
        return (Effect){0};
    Effect effect = decode(load_le(code, size), reader, address);
    effect.size = size;
    return effect;
}

/* Arm. */

static Effect arm_pop(uint32_t list)
{
    Effect effect = {.kind = EFFECT_STACK};
    for (unsigned number = 0; number <= ARM_PC; number++) {
        if (list >> number & 1)
            effect.loads[effect.load_count++] = number;
    }
    effect.sp_change = 4 * (int64_t)effect.load_count;
    return effect;
}

static uint32_t rotate_right(uint32_t value, unsigned amount)
{
    return amount ? value >> amount | value << (32 - amount) : value;
}

static Effect thumb_narrow(uint32_t op, G_GNUC_UNUSED const CodeReader *reader, uint64_t address)
{
    if ((op & 0xFF80) == 0xB000) /* ADD SP, #imm */
        return move_sp(4 * (int64_t)bits(op, 6, 0));
    if ((op & 0xFE00) == 0xBC00) /* POP */
        return arm_pop(bits(op, 7, 0) | bits(op, 8, 8) << ARM_PC);
    if ((op & 0xFF07) == 0x4700) /* BX, BLX */
        return transfer_by_register(bits(op, 7, 7), bits(op, 6, 3));
    if ((op & 0xFF00) == 0x4600) /* MOV */
        return (Effect){EFFECT_MOVE, .source = bits(op, 6, 3),
                        .destination = bits(op, 7, 7) << 3 | bits(op, 2, 0)};
    if ((op & 0xF800) == 0xE000) /* B */
        return transfer(false, address + 4 + signed_value(bits(op, 10, 0) << 1, 12));
    return (Effect){0};
}

static Effect thumb_branch(uint32_t op, uint64_t address)
{
    uint32_t sign = bits(op, 26, 26);
    uint32_t offset = sign << 24 | (bits(op, 13, 13) == sign) << 23 |
                      (bits(op, 11, 11) == sign) << 22 | bits(op, 25, 16) << 12 |
                      bits(op, 10, 0) << 1;
    bool to_a32 = !bits(op, 12, 12);
    uint64_t base = to_a32 ? address & ~UINT64_C(3) : address;
    return transfer(bits(op, 14, 14), base + 4 + signed_value(offset, 25));
}

static Effect thumb_wide(uint32_t halves, G_GNUC_UNUSED const CodeReader *reader, uint64_t address)
{
    uint32_t op = rotate_right(halves, 16);
    uint32_t immediate = bits(op, 26, 26) << 11 | bits(op, 14, 12) << 8 | bits(op, 7, 0);
    if ((op & 0xF8008000) == 0xF0008000 && (op & 0x5000)) /* B, BL, BLX */
        return thumb_branch(op, address);
    if ((op & 0xFFFF0000) == 0xE8BD0000) /* POP */
        return arm_pop(bits(op, 15, 0));
    if ((op & 0xFFFF0F00) == 0xF85D0B00) /* LDR Rt, [SP], #imm */
        return load(bits(op, 15, 12), 0, bits(op, 7, 0));
    if ((op & 0xFFFF0000) == 0xE8FD0000) /* LDRD Rt, Rt2, [SP], #imm */
        return (Effect){EFFECT_STACK, .loads = {bits(op, 15, 12), bits(op, 11, 8)}, .load_count = 2,
                        .sp_change = 4 * (int64_t)bits(op, 7, 0)};
    if ((op & 0xFFBF0E00) == 0xECBD0A00) /* VPOP */
        return move_sp(4 * (int64_t)bits(op, 7, 0));
    if ((op & 0xFBFF8F00) == 0xF20D0D00) /* ADDW SP, SP, #imm */
        return move_sp(immediate);
    if ((op & 0xFBFF8F00) == 0xF10D0D00 && immediate < 0x100) /* ADD SP, SP, #imm */
        return move_sp(immediate);
    if ((op & 0xFBFF8F00) == 0xF10D0D00 && immediate >= 0x400) /* the same, rotated */
        return move_sp(rotate_right(0x80 | bits(immediate, 6, 0), immediate >> 7));
    if ((op & 0xFFFFFF00) == 0xF3DE8F00 || (op & 0xFFD0FFFF) == 0xE990C000) /* SUBS PC, LR; RFE */
        return (Effect){.kind = EFFECT_TRAP_RETURN};
    return (Effect){0};
}

Effect decode_thumb(const CodeReader *reader, uint64_t address)
{
    const uint8_t *code = read_code(reader, address, 2);
    bool wide = code && load_le(code, 2) >= THUMB_FIRST_WIDE;
    return decode_with(wide ? thumb_wide : thumb_narrow, reader, address, wide ? 4 : 2);
}

static Effect a32_operation(uint32_t op, uint64_t address)
{
    if ((op & 0x0E000000) == 0x0A000000) /* B, BL */
        return transfer(bits(op, 24, 24), address + 8 + signed_value(bits(op, 23, 0) << 2, 26));
    if ((op & 0x0FFFFFD0) == 0x012FFF10) /* BX, BLX */
        return transfer_by_register(bits(op, 5, 5), bits(op, 3, 0));
    if ((op & 0x0FFF0000) == 0x08BD0000) /* POP */
        return arm_pop(bits(op, 15, 0));
    if ((op & 0x0FFF0000) == 0x049D0000) /* LDR Rt, [SP], #imm */
        return load(bits(op, 15, 12), 0, bits(op, 11, 0));
    if ((op & 0x0FBF0E00) == 0x0CBD0A00) /* VPOP */
        return move_sp(4 * (int64_t)bits(op, 7, 0));
    if ((op & 0x0FFFF000) == 0x028DD000) /* ADD SP, SP, #imm */
        return move_sp(rotate_right(bits(op, 7, 0), 2 * bits(op, 11, 8)));
    if ((op & 0xFFFFFF00) == 0xE25EF000 || op == 0xE1B0F00E || /* SUBS PC, LR; MOVS PC, LR */
        (op & 0xFFFF8000) == 0xE8FD8000)                       /* LDM SP!, {..., PC}^ */
        return (Effect){.kind = EFFECT_TRAP_RETURN};
    return (Effect){0};
}

static Effect a32(uint32_t op, G_GNUC_UNUSED const CodeReader *reader, uint64_t address)
{
    unsigned condition = bits(op, 31, 28);
    if ((op & 0xFE000000) == 0xFA000000) /* BLX to Thumb */
        return transfer(true, address + 8 +
                                  signed_value(bits(op, 23, 0) << 2 | bits(op, 24, 24) << 1, 26));
    if ((op & 0xFE50FFFF) == 0xF8100A00) /* RFE */
        return (Effect){.kind = EFFECT_TRAP_RETURN};
    Effect effect = condition <= ARM_ALWAYS ? a32_operation(op, address) : (Effect){0};
    effect.conditional = condition < ARM_ALWAYS;
    effect.condition = condition;
    return effect;
}

Effect decode_a32(const CodeReader *reader, uint64_t address)
{
    return decode_with(a32, reader, address, 4);
}

bool arm_condition_holds(unsigned condition, uint32_t status)
{
    bool n = bits(status, 31, 31), z = bits(status, 30, 30);
    bool c = bits(status, 29, 29), v = bits(status, 28, 28);
    const bool holds[] = {z, c, n, v, c && !z, n == v, n == v && !z, true};
    return holds[condition / 2] != (condition & 1);
}

/* AArch64. */

/* LDP and STP, and LDR and STR, of 64-bit general or floating-point registers. */
static Effect a64_stack_access(uint32_t op)
{
    enum {
        POST_INDEX = 1,
        PLAIN,
        PRE_INDEX,
    };
    bool pair = (op & 0xFE000000) == 0xA8000000 || (op & 0xFE000000) == 0x6C000000;
    unsigned mode;
    int64_t offset;
    if (pair) {
        mode = bits(op, 24, 23);
        offset = 8 * signed_value(bits(op, 21, 15), 7);
    } else if ((op & 0xFBA00400) == 0xF8000400) {
        mode = bits(op, 11, 10);
        offset = signed_value(bits(op, 20, 12), 9);
    } else if ((op & 0xFB800000) == 0xF9000000) {
        mode = PLAIN;
        offset = 8 * (int64_t)bits(op, 21, 10);
    } else {
        return (Effect){0};
    }
    bool loads = bits(op, 22, 22);
    unsigned general_count = bits(op, 26, 26) ? 0 : 1 + pair;
    return (Effect){EFFECT_STACK,
                    .loads = {bits(op, 4, 0), bits(op, 14, 10)},
                    .load_count = loads ? general_count : 0,
                    .store_count = loads ? 0 : general_count,
                    .load_offset = mode == POST_INDEX ? 0 : offset,
                    .sp_change = mode == POST_INDEX || mode == PRE_INDEX ? offset : 0};
}

static Effect a64(uint32_t op, G_GNUC_UNUSED const CodeReader *reader, uint64_t address)
{
    if ((op & 0x7C000000) == 0x14000000) /* B, BL */
        return transfer(bits(op, 31, 31), address + signed_value(bits(op, 25, 0) << 2, 28));
    if ((op & 0xFF9FFC1F) == 0xD61F0000) /* BR, BLR, RET */
        return transfer_by_register(bits(op, 21, 21), bits(op, 9, 5));
    if ((op & 0xFFFFFBFF) == 0xD65F0BFF) /* RETAA, RETAB */
        return transfer_by_register(false, A64_LR);
    if ((op & 0xFFFFF01F) == 0xD503201F)
        return (Effect){.kind = EFFECT_HINT};
    if (op == 0xD69F03E0) /* ERET */
        return (Effect){.kind = EFFECT_TRAP_RETURN};
    if (bits(op, 9, 5) != A64_SP)
        return (Effect){0};
    if ((op & 0xBF80001F) == 0x9100001F) { /* ADD or SUB SP, SP, #imm */
        int64_t amount = bits(op, 21, 10) << 12 * bits(op, 22, 22);
        return move_sp(bits(op, 30, 30) ? -amount : amount);
    }
    if ((op & 0xFF80001F) == (0x91000000 | A64_FP)) /* ADD X29, SP, #imm */
        return (Effect){EFFECT_MOVE, .source = A64_SP, .destination = A64_FP};
    return a64_stack_access(op);
}

Effect decode_a64(const CodeReader *reader, uint64_t address)
{
    return decode_with(a64, reader, address, 4);
}

/* RISC-V. */

static Effect riscv_compressed(uint32_t op, const CodeReader *reader, uint64_t address)
{
    bool rv64 = reader->address_size == 8;
    unsigned rd = bits(op, 11, 7), top = bits(op, 12, 12);
    if ((op & 0xE003) == 0xA001 || ((op & 0xE003) == 0x2001 && !rv64)) { /* C.J, C.JAL */
        uint32_t offset = top << 11 | bits(op, 8, 8) << 10 | bits(op, 10, 9) << 8 |
                          bits(op, 6, 6) << 7 | bits(op, 7, 7) << 6 | bits(op, 2, 2) << 5 |
                          bits(op, 11, 11) << 4 | bits(op, 5, 3) << 1;
        return transfer(!bits(op, 15, 15), address + signed_value(offset, 12));
    }
    if ((op & 0xE07F) == 0x8002 && rd != 0) /* C.JR, C.JALR */
        return transfer_by_register(top, rd);
    if ((op & 0xEF83) == 0x0101) /* C.ADDI SP */
        return move_sp(signed_value(top << 5 | bits(op, 6, 2), 6));
    if ((op & 0xEF83) == 0x6101) /* C.ADDI16SP */
        return move_sp(signed_value(top << 9 | bits(op, 4, 3) << 7 | bits(op, 5, 5) << 6 |
                                        bits(op, 2, 2) << 5 | bits(op, 6, 6) << 4,
                                    10));
    if ((op & 0xE003) == 0x4002 && !rv64) /* C.LWSP */
        return load(rd, bits(op, 3, 2) << 6 | top << 5 | bits(op, 6, 4) << 2, 0);
    if ((op & 0xE003) == 0x6002 && rv64) /* C.LDSP */
        return load(rd, bits(op, 4, 2) << 6 | top << 5 | bits(op, 6, 5) << 3, 0);
    if ((op & 0xA003) == 0x2002) /* C.FLDSP, C.FLWSP */
        return move_sp(0);
    return (Effect){0};
}

/* Whether AUIPC and a JR by the same register stand at `address`. */
static bool riscv_far_jump(const CodeReader *reader, uint64_t address, Effect *jump)
{
    const uint8_t *code = read_code(reader, address, 8);
    if (!code)
        return false;
    uint32_t upper = load_le(code, 4), lower = load_le(code + 4, 4);
    int64_t offset = signed_value(upper & ~0xFFFu, 32) + signed_value(bits(lower, 31, 20), 12);
    *jump = (Effect){.kind = EFFECT_JUMP, .target = address + offset, .far = true};
    if (reader->address_size == 4)
        jump->target &= UINT32_MAX;
    return (upper & 0x7F) == 0x17 && (lower & 0xFFFFF) == (bits(upper, 11, 7) << 15 | 0x67);
}

static Effect riscv_full(uint32_t op, const CodeReader *reader, uint64_t address)
{
    Effect jump;
    if (riscv_far_jump(reader, address, &jump) || riscv_far_jump(reader, address - 4, &jump))
        return jump;
    unsigned rd = bits(op, 11, 7);
    int64_t immediate = signed_value(bits(op, 31, 20), 12);
    if ((op & 0x7F) == 0x6F && (rd <= RISCV_RA || rd == RISCV_T0)) { /* JAL */
        uint32_t offset = bits(op, 31, 31) << 20 | bits(op, 19, 12) << 12 | bits(op, 20, 20) << 11 |
                          bits(op, 30, 21) << 1;
        Effect effect = transfer(rd == RISCV_RA, address + signed_value(offset, 21));
        effect.kind = rd == RISCV_T0 ? EFFECT_SAVE_CALL : effect.kind;
        return effect;
    }
    if ((op & 0x707F) == 0x0067 && rd <= RISCV_RA) /* JALR */
        return transfer_by_register(rd == RISCV_RA, bits(op, 19, 15));
    if ((op & 0xFFFFF) == 0x10113) /* ADDI SP, SP, imm */
        return move_sp(immediate);
    if ((op & 0xFF07F) == (reader->address_size == 8 ? 0x13003 : 0x12003)) /* LD or LW from SP */
        return load(rd, immediate, 0);
    if ((op & 0xFE07F) == 0x12007) /* FLW or FLD from SP */
        return move_sp(0);
    if (op == 0x30200073) /* MRET */
        return (Effect){.kind = EFFECT_MACHINE_RETURN};
    if (op == 0x10200073 || (op & 0xFFF0707F) == 0x34101073) /* SRET; CSRRW with mepc */
        return (Effect){.kind = EFFECT_TRAP_RETURN};
    return (Effect){0};
}

Effect decode_riscv(const CodeReader *reader, uint64_t address)
{
    const uint8_t *code = read_code(reader, address, 2);
    bool full = code && (*code & 3) == 3;
    return decode_with(full ? riscv_full : riscv_compressed, reader, address, full ? 4 : 2);
}

Effect decode_before(Decoder decode, const CodeReader *reader, uint64_t address)
{
    for (unsigned size = 4; size > 0; size -= 2) {
        Effect effect = decode(reader, address - size);
        if (effect.size == size && effect.kind != EFFECT_OTHER)
            return effect;
    }
    return (Effect){0};
}
