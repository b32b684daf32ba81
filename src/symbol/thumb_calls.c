/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/thumb_calls.h"

enum {
    FIRST_WIDE = 0xe800, /* halfwords from here up begin a 32-bit instruction */
    OPCODE_MASK = 0xf800,
    NARROW_JUMP = 0xe000,
    WIDE_BRANCH = 0xf000,
    WIDE_ALWAYS = 0x9000, /* in the second halfword of B.W and BL */
    PC_AHEAD = 4,
};

/* Functions go by their index in the image. */
struct ThumbCalls {
    const Image *image;
    GArray *callees;   /* unsigned: one for each call, in the order of the callers */
    unsigned *first;   /* where each function's callees start there, and then the end */
    unsigned *callers; /* how many calls lead to each function */
};

static int64_t sign_extend(uint32_t value, unsigned bits)
{
    return (int64_t)(value ^ 1U << (bits - 1)) - (1 << (bits - 1));
}

/* How far an unconditional B or BL goes; else 0. */
static int64_t distance(unsigned first, unsigned second)
{
    if ((first & OPCODE_MASK) == NARROW_JUMP)
        return PC_AHEAD + sign_extend((first & 0x7ff) << 1, 12);
    if ((first & OPCODE_MASK) != WIDE_BRANCH || (second & WIDE_ALWAYS) != WIDE_ALWAYS)
        return 0;
    uint32_t sign = first >> 10 & 1;
    uint32_t i1 = ~(second >> 13 ^ sign) & 1, i2 = ~(second >> 11 ^ sign) & 1;
    uint32_t low = (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
    return PC_AHEAD + sign_extend(sign << 24 | i1 << 23 | i2 << 22 | low, 25);
}

static const Function *function_at(const ThumbCalls *calls, unsigned index)
{
    return &g_array_index(calls->image->functions, Function, index);
}

/* Constants among the code are decoded too, but seldom lead to the very start of a function. */
static void add_calls(ThumbCalls *calls, const Function *caller)
{
    const uint8_t *code = image_code(calls->image, caller->address, caller->size);
    for (uint64_t at = 0; code && at + 2 <= caller->size;) {
        unsigned first = load_le(code + at, 2);
        unsigned second = at + 4 <= caller->size ? load_le(code + at + 2, 2) : 0;
        int64_t jump = distance(first, second);
        uint64_t target = caller->address + at + jump;
        const Function *callee = jump ? image_function(calls->image, target) : NULL;
        if (callee && callee != caller && callee->address == target) {
            unsigned index = callee - function_at(calls, 0);
            g_array_append_val(calls->callees, index);
            calls->callers[index]++;
        }
        at += first >= FIRST_WIDE ? 4 : 2;
    }
}

ThumbCalls *thumb_calls_new(const Image *image)
{
    unsigned count = image->functions->len;
    ThumbCalls *calls = g_new(ThumbCalls, 1);
    *calls = (ThumbCalls){image, g_array_new(false, false, sizeof(unsigned)),
                          g_new0(unsigned, count + 1), g_new0(unsigned, count)};
    for (unsigned i = 0; i < count; i++) {
        add_calls(calls, function_at(calls, i));
        calls->first[i + 1] = calls->callees->len;
    }
    return calls;
}

void thumb_calls_free(ThumbCalls *calls)
{
    g_array_unref(calls->callees);
    g_free(calls->first);
    g_free(calls->callers);
    g_free(calls);
}

GPtrArray *thumb_calls_only_under(const ThumbCalls *calls, const Function *root)
{
    g_autofree unsigned *calls_within = g_new0(unsigned, calls->image->functions->len);
    GPtrArray *found = g_ptr_array_new();
    g_ptr_array_add(found, (void *)root);
    for (unsigned done = 0; done < found->len; done++) {
        size_t caller = (const Function *)found->pdata[done] - function_at(calls, 0);
        for (unsigned i = calls->first[caller]; i < calls->first[caller + 1]; i++) {
            unsigned callee = g_array_index(calls->callees, unsigned, i);
            if (++calls_within[callee] == calls->callers[callee] &&
                function_at(calls, callee) != root)
                g_ptr_array_add(found, (void *)function_at(calls, callee));
        }
    }
    return found;
}
