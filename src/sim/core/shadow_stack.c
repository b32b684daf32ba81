/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/core/shadow_stack.h"

#include <inttypes.h>

#define NO_RETURN UINT64_MAX

/* A call, or an exception, which has NO_RETURN. */
typedef struct {
    uint64_t site, return_address, sp;
} Link;

void shadow_stack_init(ShadowStack *stack)
{
    *stack = (ShadowStack){
        .links = g_array_new(false, false, sizeof(Link)),
        .next_return = NO_RETURN,
        .suspended = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                           (GDestroyNotify)g_array_unref),
    };
}

void shadow_stack_clear(ShadowStack *stack)
{
    g_array_unref(stack->links);
    g_hash_table_unref(stack->suspended);
}

static const Link *innermost(const GArray *links)
{
    return links->len ? &g_array_index(links, Link, links->len - 1) : NULL;
}

static void keep(ShadowStack *stack, unsigned depth)
{
    g_array_set_size(stack->links, depth);
    stack->next_return = depth ? innermost(stack->links)->return_address : NO_RETURN;
}

static void push(ShadowStack *stack, Link link)
{
    g_array_append_val(stack->links, link);
    stack->next_return = link.return_address;
}

void shadow_stack_reset(ShadowStack *stack)
{
    keep(stack, 0);
    g_hash_table_remove_all(stack->suspended);
}

void shadow_stack_call(ShadowStack *stack, uint64_t site, uint64_t return_address, uint64_t sp)
{
    /* Calls that were made from deeper down have been abandoned, as by longjmp(). */
    while (stack->next_return != NO_RETURN && innermost(stack->links)->sp < sp)
        keep(stack, stack->links->len - 1);
    if (stack->next_return != return_address || innermost(stack->links)->sp != sp)
        push(stack, (Link){site, return_address, sp});
}

void shadow_stack_return(ShadowStack *stack, uint64_t sp)
{
    /* The hook of -pg pops a word that its caller has pushed. */
    if (sp >= innermost(stack->links)->sp)
        keep(stack, stack->links->len - 1);
}

/* How many links lie up to and including the innermost exception. */
static unsigned depth_of_exception(const ShadowStack *stack)
{
    unsigned depth = stack->links->len;
    while (depth && g_array_index(stack->links, Link, depth - 1).return_address != NO_RETURN)
        depth--;
    return depth;
}

void shadow_stack_interrupt(ShadowStack *stack, uint64_t pc, uint64_t context)
{
    bool in_thread = depth_of_exception(stack) == 0;
    push(stack, (Link){pc, NO_RETURN, context});
    if (in_thread)
        g_hash_table_insert(stack->suspended, g_memdup2(&context, sizeof context),
                            g_array_copy(stack->links));
}

void shadow_stack_resume(ShadowStack *stack, uint64_t pc, uint64_t context)
{
    keep(stack, MAX(depth_of_exception(stack), 1) - 1);
    if (depth_of_exception(stack) > 0)
        return;

    /* A context that no exception has saved was made up by a kernel, to start a thread. */
    const GArray *saved = g_hash_table_lookup(stack->suspended, &context);
    keep(stack, 0);
    if (saved && innermost(saved)->site == pc) {
        g_array_append_vals(stack->links, saved->data, saved->len);
        keep(stack, saved->len - 1);
    }
    g_hash_table_remove(stack->suspended, &context);
}

char *shadow_stack_describe(const ShadowStack *stack, uint64_t pc)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIx64, pc);
    for (unsigned depth = stack->links->len; depth > 0; depth--)
        g_string_append_printf(text, " %" PRIx64,
                               g_array_index(stack->links, Link, depth - 1).site);
    return g_string_free(text, false);
}
