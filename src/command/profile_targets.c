/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/profile_targets.h"

#include "target/type.h"

static bool has_code(const BoardTarget *target)
{
    return target->target && target->target->type->batches;
}

static void add_cores(const Board *board, const GPtrArray *group, GPtrArray *chosen)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (has_code(target) && (!group || target->target->group == group))
            g_ptr_array_add(chosen, target);
    }
}

static bool add_named(const Board *board, const char *list, GPtrArray *chosen, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(list, ", \t\n", -1);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        BoardTarget *target = board_find_target(board, *name, error);
        if (!target || (!target->target && !board_target_ready(target, error)))
            return fail_within(error, "-targets: ");
        if (!g_ptr_array_find(chosen, target, NULL))
            g_ptr_array_add(chosen, target);
    }
    return true;
}

GPtrArray *profile_choose_targets(Board *board, const char *list, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    if (g_strcmp0(list, "all") == 0)
        add_cores(board, NULL, chosen);
    else if (list && !add_named(board, list, chosen, error))
        return NULL;
    else if (!list && board->current && has_code(board->current) && board->current->target->group)
        add_cores(board, board->current->target->group, chosen);

    if (chosen->len > 1) {
        for (unsigned i = 0; i < chosen->len; i++)
            chosen->pdata[i] = ((BoardTarget *)chosen->pdata[i])->target;
        return g_steal_pointer(&chosen);
    }
    Target *only = chosen->len ? board_target_ready(chosen->pdata[0], error)
                               : board_current_ready(board, error);
    if (!only)
        return NULL;
    g_ptr_array_set_size(chosen, 0);
    g_ptr_array_add(chosen, only);
    return g_steal_pointer(&chosen);
}

static void add_if_halted(void *target, void *halted)
{
    if (((Target *)target)->state == TARGET_HALTED && !g_ptr_array_find(halted, target, NULL))
        g_ptr_array_add(halted, target);
}

bool profile_resume_halted(const GPtrArray *chosen, GPtrArray *resumed, GError **error)
{
    /* All are noted first, since a core takes the others of its group along. */
    for (unsigned i = 0; i < chosen->len; i++) {
        Target *target = chosen->pdata[i];
        add_if_halted(target, resumed);
        if (target->state == TARGET_HALTED && target->group)
            g_ptr_array_foreach(target->group, add_if_halted, resumed);
    }
    for (unsigned i = 0; i < resumed->len; i++) {
        Target *target = resumed->pdata[i];
        if (target->announced == TARGET_HALTED && !target_resume(target, error))
            return false;
    }
    return true;
}

void profile_warn_of_halted_others(const Board *board, const GPtrArray *chosen)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *other = board->targets->pdata[i];
        if (!has_code(other) || other->target->state != TARGET_HALTED ||
            g_ptr_array_find((GPtrArray *)chosen, other->target, NULL))
            continue;
        const Target *first = chosen->pdata[0];
        bool resumes_with_it =
            first->group && first->group == other->target->group && first->state == TARGET_HALTED;
        if (!resumes_with_it)
            g_warning("%s stays halted during the capture. The sampled firmware may wait for it, "
                      "or for a timer that stops while any core is halted; resume it, or add it "
                      "with -targets",
                      other->name);
    }
}
