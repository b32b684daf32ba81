/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/thumb_calls.h"

/* Functions go by their index in the image. */
struct ThumbCalls {
    const Image *image;
    GArray *callees;   /* unsigned: one for each call, in the order of the callers */
    unsigned *first;   /* where each function's callees start there, and then the end */
    unsigned *callers; /* how many calls lead to each function */
};

static const Function *function_at(const ThumbCalls *calls, unsigned index)
{
    return &g_array_index(calls->image->functions, Function, index);
}

/* Constants among the code are decoded too, but seldom lead to the very start of a function. */
static void add_calls(ThumbCalls *calls, const Function *caller)
{
    Effect effect;
    for (uint64_t at = 0; at < caller->size; at += effect.size) {
        effect = decode_thumb(&calls->image->code, caller->address + at);
        if (effect.size == 0)
            return;
        bool direct = effect.kind == EFFECT_CALL || effect.kind == EFFECT_JUMP;
        const Function *callee = direct ? image_function(calls->image, effect.target) : NULL;
        if (callee && callee != caller && callee->address == effect.target) {
            unsigned index = callee - function_at(calls, 0);
            g_array_append_val(calls->callees, index);
            calls->callers[index]++;
        }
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
