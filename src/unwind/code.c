/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "unwind/code.h"

#include <string.h>

/* In instructions: a RISC-V handler may restore every general and floating-point register. */
#define LONGEST_EPILOGUE 70

static bool in_function(const Code *code, uint64_t address)
{
    return address - code->function->address < code->function->size;
}

/* RISC-V's -msave-restore moves prologues and epilogues out into routines with these names. */
bool is_shared_prologue(const Function *function)
{
    return g_str_has_prefix(function->symbol, "__riscv_save_");
}

static bool in_function_or_its_epilogue(const Code *code, uint64_t address)
{
    if (in_function(code, address))
        return true;
    const Function *other = image_function(code->image, address);
    return other && g_str_has_prefix(other->symbol, "__riscv_restore_");
}

static bool is_pc(const Code *code, unsigned number)
{
    return code->sp == ARM_SP && number == ARM_PC;
}

bool effect_loads_pc(const Code *code, const Effect *effect)
{
    return effect->load_count > 0 && is_pc(code, effect->loads[effect->load_count - 1]);
}

bool is_popping_hook(const Function *function)
{
    return function && strstr(function->symbol, "__gnu_mcount_nc"); /* or a veneer to it */
}

bool effect_calls_popping_hook(const Code *code, const Effect *effect)
{
    return effect->kind == EFFECT_CALL &&
           is_popping_hook(image_function(code->image, effect->target));
}

/* A jump to a function's cold part takes the frame along. */
static bool is_tail_call(const Code *code, uint64_t target)
{
    const Function *callee = image_function(code->image, target);
    return !callee || (callee->address == target && !strstr(callee->symbol, ".cold"));
}

static void run_stack_effect(const Code *code, const Effect *effect, FrameRules *frame)
{
    for (unsigned i = 0; i < effect->load_count; i++) {
        int64_t offset = effect->load_offset + (int64_t)i * code->image->address_size;
        frame->rules[effect->loads[i]] = (Rule){RULE_SAVED, offset};
    }
    /* The CFA moves with the stack pointer, and the rules count from it. */
    frame->cfa_offset += effect->sp_change;
    for (Rule *rule = frame->rules; rule < frame->rules + GENERAL_REGISTERS; rule++)
        rule->operand -= rule->kind == RULE_SAVED ? effect->sp_change : 0;
}

static bool run_move(const Code *code, const Effect *effect, FrameRules *frame)
{
    if (effect->source == code->sp || effect->destination == code->sp ||
        is_pc(code, effect->destination))
        return false;
    Rule rule = frame->rules[effect->source];
    frame->rules[effect->destination] =
        rule.kind == RULE_SAME ? (Rule){RULE_IN_REGISTER, effect->source} : rule;
    return true;
}

/* Thumb-1 cannot pop into the link register. So it may take another, free more, and jump by it. */
static bool pops_return_address(const Code *code, uint64_t jump, unsigned number)
{
    Effect before = decode_before(code->decode, &code->image->code, jump);
    if (before.kind == EFFECT_STACK && before.load_count == 0)
        before = decode_before(code->decode, &code->image->code, jump - before.size);
    return code->decode == decode_thumb && before.load_count == 1 && before.loads[0] == number;
}

bool follow_epilogue(const Code *code, uint64_t pc, FrameRules *frame)
{
    *frame = (FrameRules){.cfa_register = code->sp, .return_register = code->link};
    /* What tells a tail call from a jump within the function. */
    Effect last = decode_before(code->decode, &code->image->code, pc);
    if (last.kind == EFFECT_HINT)
        last = decode_before(code->decode, &code->image->code, pc - last.size);
    bool released = last.sp_change > 0;
    for (unsigned i = 0; i < LONGEST_EPILOGUE && in_function_or_its_epilogue(code, pc); i++) {
        Effect effect = code->decode(&code->image->code, pc);
        pc += effect.size;
        if (i > 0 && effect.conditional)
            return false;
        if (effect.kind == EFFECT_STACK && effect.sp_change >= 0) {
            run_stack_effect(code, &effect, frame);
            released |= effect.sp_change > 0;
            if (effect_loads_pc(code, &effect)) {
                frame->return_register = ARM_PC;
                return true;
            }
        } else if (effect.kind == EFFECT_MACHINE_RETURN) {
            return true;
        } else if (effect.kind == EFFECT_JUMP_REGISTER) {
            if (pops_return_address(code, pc - effect.size, effect.source))
                frame->return_register = effect.source;
            return effect.source == code->link || released;
        } else if (effect.kind == EFFECT_JUMP &&
                   !in_function_or_its_epilogue(code, effect.target)) {
            return (released || effect.far) && is_tail_call(code, effect.target);
        } else if (effect.kind == EFFECT_JUMP) {
            pc = effect.target;
        } else if (effect.kind != EFFECT_HINT &&
                   (effect.kind != EFFECT_MOVE || !run_move(code, &effect, frame))) {
            return false;
        }
    }
    return false;
}

bool precedes_prologue(const Code *code, uint64_t pc, int64_t frame_size)
{
    uint64_t at = code->function->address;
    for (unsigned i = 0; i < LONGEST_EPILOGUE && in_function(code, at); i++) {
        Effect effect = code->decode(&code->image->code, at);
        if (effect.kind != EFFECT_OTHER && effect.kind != EFFECT_HINT)
            return pc <= at && effect.sp_change == -frame_size;
        at += effect.size;
    }
    return false;
}

void follow_prologue(const Code *code, uint64_t pc, FrameRules *frame)
{
    /* Backwards, so offsets count from the present stack pointer until the CFA is known. */
    Rule saved[GENERAL_REGISTERS] = {0};
    for (unsigned i = 0; i < LONGEST_EPILOGUE && pc > code->function->address; i++) {
        Effect effect = decode_before(code->decode, &code->image->code, pc);
        bool saves = effect.kind == EFFECT_STACK && effect.load_count == 0 && effect.sp_change <= 0;
        if (!saves && !(effect.kind == EFFECT_MOVE && effect.source == code->sp))
            break;
        frame->cfa_offset -= effect.sp_change;
        for (unsigned k = 0; k < effect.store_count; k++)
            saved[effect.loads[k]] =
                (Rule){RULE_SAVED, frame->cfa_offset + effect.load_offset + 8 * (int64_t)k};
        pc -= effect.size;
    }
    /* The one register that a prologue overwrites. */
    if (saved[A64_FP].kind == RULE_SAVED)
        frame->rules[A64_FP] = (Rule){RULE_SAVED, saved[A64_FP].operand - frame->cfa_offset};
}

bool retrace_shared_prologue(const Code *code, uint64_t pc, uint64_t link, uint64_t *call_site,
                             int64_t *allocated)
{
    Effect call = decode_before(code->decode, &code->image->code, link);
    *call_site = link - call.size;
    if (call.kind != EFFECT_SAVE_CALL)
        return false;
    if (code->decode(&code->image->code, pc).kind != EFFECT_JUMP_REGISTER) {
        /* The routine takes room in its first instruction, and gives some back in its last. */
        Effect first = code->decode(&code->image->code, call.target);
        *allocated = pc == call.target ? 0 : -first.sp_change;
        return first.sp_change < 0;
    }
    FrameRules before, after;
    if (!unwind_table_find(code->table, *call_site, &before) ||
        !unwind_table_find(code->table, link, &after))
        return false;
    *allocated = after.cfa_offset - before.cfa_offset;
    return *allocated > 0;
}

static bool leaves(const Code *code, const Effect *effect)
{
    return effect->kind == EFFECT_JUMP_REGISTER || effect_loads_pc(code, effect) ||
           (effect->kind == EFFECT_JUMP && !in_function(code, effect->target));
}

static bool keeps_link_in_register(const Code *code, uint64_t address)
{
    FrameRules frame;
    return unwind_table_find_at_call(code->table, address, &frame) &&
           frame.rules[frame.return_register].kind == RULE_SAME;
}

Origin function_origin(const Code *code)
{
    Origin origin = ORIGIN_CALL;
    bool maybe_data = false; /* constants follow the code, and can look like calls */
    Effect effect = {.size = 1};
    for (uint64_t at = code->function->address; in_function(code, at) && effect.size;
         at += effect.size) {
        effect = code->decode(&code->image->code, at);
        if (effect_calls_popping_hook(code, &effect))
            continue;
        if (effect.kind == EFFECT_TRAP_RETURN ||
            (effect_calls(&effect) && !maybe_data && keeps_link_in_register(code, at)))
            return ORIGIN_UNKNOWN;
        if (effect.kind == EFFECT_MACHINE_RETURN)
            origin = ORIGIN_MACHINE_TRAP;
        maybe_data |= leaves(code, &effect) || effect_calls(&effect);
    }
    return origin;
}
