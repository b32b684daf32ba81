/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Rules for Thumb code that has none, as the assembly in C libraries often does: memcpy, strlen,
 * division. It follows the function's paths from its entry, and gives up on a path at anything that
 * it cannot foresee. The stack is the same by whichever path an instruction is reached.
 */
#include "unwind/code.h"

#define LARGEST_TRACED 4096 /* bytes: the core stands still meanwhile */
#define LONGEST_SEARCH 1024 /* instructions, on the way to a call */

/* What an instruction does that decode_thumb() does not tell. */
typedef struct {
    bool unforeseeable; /* it writes SP or PC */
    bool writes_link;
    uint32_t pushes; /* a list of registers, which lie upwards from the new SP */
    unsigned lowers; /* SP, by so many bytes */
    unsigned it_length;
    bool branches; /* or not, by some condition */
    uint64_t target;
} Extra;

typedef struct {
    uint64_t address;
    unsigned conditional; /* instructions left in an IT block */
    FrameRules frame;
} Path;

static Extra push(uint32_t list)
{
    return (Extra){.pushes = list, .lowers = 4 * __builtin_popcount(list)};
}

static Extra write_to(unsigned number)
{
    return (Extra){.unforeseeable = number == ARM_SP || number == ARM_PC,
                   .writes_link = number == ARM_LR};
}

static Extra narrow_extra(uint32_t op, uint64_t address)
{
    if ((op & 0xFE00) == 0xB400) /* PUSH */
        return push(bits(op, 7, 0) | bits(op, 8, 8) << ARM_LR);
    if ((op & 0xFF80) == 0xB080) /* SUB SP, #imm */
        return (Extra){.lowers = 4 * bits(op, 6, 0)};
    if ((op & 0xFD00) == 0x4400) /* ADD, MOV */
        return write_to(bits(op, 7, 7) << 3 | bits(op, 2, 0));
    if ((op & 0xFF00) == 0xBF00 && bits(op, 3, 0)) /* IT */
        return (Extra){.it_length = 4 - __builtin_ctz(op)};
    if ((op & 0xF500) == 0xB100) /* CBZ, CBNZ */
        return (Extra){.branches = true,
                       .target = address + 4 + (bits(op, 9, 9) << 6 | bits(op, 7, 3) << 1)};
    if (op >= 0xD000 && op < 0xDE00) /* B<c> */
        return (Extra){.branches = true,
                       .target = address + 4 + signed_value(bits(op, 7, 0) << 1, 9)};
    return (Extra){.unforeseeable = (op & 0xFF00) == 0xDE00}; /* UDF */
}

static Extra memory_extra(uint32_t op)
{
    unsigned first = bits(op, 15, 12), second = bits(op, 11, 8);
    bool single = bits(op, 28, 28), multiple = !single && !bits(op, 22, 22);
    bool writes_back = single ? !bits(op, 23, 23) && (op & 0x900) == 0x900 : bits(op, 21, 21);
    if ((op & 0xFFFF0000) == 0xE92D0000) /* PUSH */
        return push(bits(op, 15, 0));
    if ((op & 0xFFFF0F00) == 0xF84D0D00) /* STR Rt, [SP, #-imm]! */
        return (Extra){.pushes = 1u << first, .lowers = bits(op, 7, 0)};
    if ((op & 0xFFFF0000) == 0xE96D0000 && first < second) /* STRD Rt, Rt2, [SP, #-imm]! */
        return (Extra){.pushes = 1u << first | 1u << second, .lowers = 4 * bits(op, 7, 0)};
    if (writes_back && bits(op, 19, 16) >= ARM_SP)
        return write_to(bits(op, 19, 16));
    if (!bits(op, 20, 20) || (single && first == ARM_PC && !bits(op, 22, 22))) /* a store; PLD */
        return (Extra){0};
    if (multiple)
        return (Extra){.unforeseeable = bits(op, 15, 15), .writes_link = bits(op, 14, 14)};
    return write_to(!single && second == ARM_LR ? second : first);
}

static Extra wide_extra(uint32_t op, uint64_t address)
{
    unsigned destination = bits(op, 11, 8);
    uint32_t immediate = bits(op, 26, 26) << 11 | bits(op, 14, 12) << 8 | bits(op, 7, 0);
    if ((op & 0xFBFF8F00) == 0xF2AD0D00) /* SUBW SP, SP, #imm */
        return (Extra){.lowers = immediate};
    if ((op & 0xFBFF8F00) == 0xF1AD0D00 && immediate < 0x100) /* SUB SP, SP, #imm */
        return (Extra){.lowers = immediate};
    if ((op & 0xFBFF8F00) == 0xF1AD0D00 && immediate >= 0x800) /* the same, shifted */
        return (Extra){.lowers = (0x80 | bits(immediate, 6, 0)) << (32 - (immediate >> 7))};
    if ((op & 0xFFBF0E00) == 0xED2D0A00) /* VPUSH */
        return (Extra){.lowers = 4 * bits(op, 7, 0)};
    if ((op & 0xEE000000) == 0xE8000000)
        return memory_extra(op);
    if ((op & 0xF800D000) == 0xF0008000 && bits(op, 25, 23) != 7) { /* B<c> */
        uint32_t offset = bits(op, 26, 26) << 20 | bits(op, 11, 11) << 19 | bits(op, 13, 13) << 18 |
                          bits(op, 21, 16) << 12 | bits(op, 10, 0) << 1;
        return (Extra){.branches = true, .target = address + 4 + signed_value(offset, 21)};
    }
    if ((op & 0xFFE0FF00) == 0xF3808800) /* MSR, of all but the interrupt masks */
        return (Extra){.unforeseeable = (op & 0xFC) != 0x10};
    if ((op & 0xEC000000) == 0xEC000000) /* the FPU */
        return (Extra){.unforeseeable = (op & 0x022F0000) == 0x002D0000,
                       .writes_link = bits(op, 15, 12) == ARM_LR || bits(op, 19, 16) == ARM_LR};
    if ((op & 0xFF80F000) == 0xFB80E000) /* the low half of a long product */
        return write_to(ARM_LR);
    return destination == ARM_PC ? (Extra){0} : write_to(destination); /* PC: a comparison */
}

static Extra decode_extra(const Code *code, uint64_t address, const Effect *effect)
{
    if (effect->kind != EFFECT_OTHER && effect->kind != EFFECT_MOVE)
        return (Extra){.unforeseeable = effect_calls_popping_hook(code, effect),
                       .writes_link = effect_calls(effect)};
    const uint8_t *bytes = image_code(code->image, address, effect->size);
    return effect->size == 2 ? narrow_extra(load_le(bytes, 2), address)
                             : wide_extra(load_le(bytes, 2) << 16 | load_le(bytes + 2, 2), address);
}

/* False if the return address is lost, or the stack is given back beyond the function's own. */
static bool change_frame(FrameRules *frame, const Effect *effect, const Extra *extra)
{
    for (unsigned i = 0; i < effect->load_count; i++) {
        Rule *rule = &frame->rules[effect->loads[i]];
        if (rule->kind == RULE_SAVED && rule->operand == 4 * (int64_t)i - frame->cfa_offset)
            *rule = (Rule){RULE_SAME, 0};
        else if (effect->loads[i] == ARM_LR && rule->kind == RULE_SAME)
            return false;
    }
    frame->cfa_offset += extra->lowers - effect->sp_change;
    int64_t slot = -frame->cfa_offset;
    for (unsigned number = 0; number < ARM_PC; number++) {
        if (extra->pushes >> number & 1 && frame->rules[number].kind == RULE_SAME)
            frame->rules[number] = (Rule){RULE_SAVED, slot};
        slot += extra->pushes >> number & 1 ? 4 : 0;
    }
    return frame->cfa_offset >= 0 &&
           !(extra->writes_link && frame->rules[ARM_LR].kind == RULE_SAME);
}

/* Runs one instruction, and queues the path of a branch. False where the path ends. */
static bool advance(const Code *code, Path *path, GArray *forks)
{
    Effect effect = decode_thumb(&code->image->code, path->address);
    if (effect.size == 0)
        return false;
    Extra extra = decode_extra(code, path->address, &effect);
    bool conditional = path->conditional > 0;
    path->conditional = conditional ? path->conditional - 1 : extra.it_length;
    path->address += effect.size;

    if (extra.branches || effect.kind == EFFECT_JUMP) {
        Path fork = {extra.branches ? extra.target : effect.target, 0, path->frame};
        g_array_append_val(forks, fork);
        return extra.branches || conditional;
    }
    if (effect.kind == EFFECT_JUMP_REGISTER || effect.kind == EFFECT_TRAP_RETURN ||
        effect_loads_pc(code, &effect))
        return conditional;
    if (extra.unforeseeable || (conditional && (effect.kind == EFFECT_STACK || extra.lowers)))
        return false;
    return change_frame(&path->frame, &effect, &extra);
}

bool trace_thumb_function(const Code *code, uint64_t address, FrameRules *frame)
{
    const Function *function = code->function;
    if (code->decode != decode_thumb || function->size > LARGEST_TRACED)
        return false;
    bool seen[LARGEST_TRACED] = {0};
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
    Path path = {function->address, 0, {.cfa_register = ARM_SP, .return_register = ARM_LR}};
    for (g_array_append_val(paths, path); paths->len > 0;) {
        path = g_array_index(paths, Path, paths->len - 1);
        g_array_set_size(paths, paths->len - 1);
        do {
            uint64_t offset = path.address - function->address;
            if (offset >= function->size || seen[offset])
                break;
            if (path.address == address) {
                *frame = path.frame;
                return true;
            }
            seen[offset] = true;
        } while (advance(code, &path, paths));
    }
    return false;
}

/* ADD R7, SP, #imm or MOV R7, SP: before it, rules that count from R7 do not hold yet. */
static bool sets_frame_pointer(const Code *code, uint64_t address)
{
    unsigned op = load_le(image_code(code->image, address, 2), 2);
    return (op & 0xFF00) == 0xAF00 || op == 0x466F;
}

bool trace_to_call(const Code *code, uint64_t address)
{
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
    /* LR counts as saved, so that the code may use it for something else. */
    Path path = {address, 0, {.rules[ARM_LR] = {RULE_SAVED, 0}}};
    g_array_append_val(paths, path);
    for (unsigned next = 0, steps = 0; code->decode == decode_thumb && next < paths->len; next++) {
        path = g_array_index(paths, Path, next);
        while (path.address - code->function->address < code->function->size &&
               steps++ < LONGEST_SEARCH) {
            Effect effect = decode_thumb(&code->image->code, path.address);
            if (effect_calls(&effect))
                return !effect_calls_popping_hook(code, &effect);
            if (effect.kind == EFFECT_STACK || !advance(code, &path, paths) ||
                path.frame.cfa_offset != 0 || sets_frame_pointer(code, path.address - effect.size))
                break;
        }
    }
    return false;
}
