/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/cores.h"

/* A byte of SHPR3. Each Cortex-M has its own. */
#define SHPR3 0xE000ED20
#define PENDSV_PRIORITY 2

/* Many configs give the cores of an SMP group no -coreid, and the kernel numbers them in order. */
static unsigned core_number(const Target *target)
{
    unsigned place = 0;
    if (!target->core_id && target->group)
        g_ptr_array_find(target->group, target, &place);
    return target->core_id ?: place;
}

/* A kernel that has started on a Cortex-M has made PendSV its least urgent exception. */
static bool shows_kernel(Target *target)
{
    uint8_t priorities[4];
    return target->examined && target->arch == &arch_cortex_m &&
           target_read_memory(target, SHPR3, sizeof priorities, priorities, sizeof priorities,
                              NULL) &&
           priorities[PENDSV_PRIORITY] != 0;
}

static const Target *first_with_number(const GPtrArray *targets, unsigned number)
{
    for (unsigned i = 0; i < targets->len; i++) {
        if (core_number(targets->pdata[i]) == number)
            return targets->pdata[i];
    }
    return NULL;
}

/* Of a kernel with one current task, in the only program. NULL if it is not among the targets. */
static const Target *only_core(const GPtrArray *targets)
{
    for (unsigned i = 0; i < targets->len; i++) {
        if (shows_kernel(targets->pdata[i]))
            return targets->pdata[i];
    }
    return first_with_number(targets, 0);
}

static bool may_run_on(const Rtos *rtos, Target *target, const GPtrArray *targets, bool one_program)
{
    if (rtos->target)
        return g_str_equal(rtos->target, target->name);
    if (one_program)
        return target == (rtos->per_core ? first_with_number(targets, core_number(target))
                                         : only_core(targets));
    /* Its samples will show which of the programs the core runs. */
    return rtos->per_core || core_number(target) == 0 || target->arch != &arch_cortex_m ||
           shows_kernel(target);
}

bool rtos_find_for_core(const GArray *described, const Symbols *symbols, const GPtrArray *targets,
                        unsigned index, Rtos **rtos, GError **error)
{
    Target *target = targets->pdata[index];
    if (!(*rtos = rtos_find(described, symbols, core_number(target), error)))
        return false;
    for (Rtos **link = rtos; *link;) {
        Rtos *each = *link;
        if (may_run_on(each, target, targets, symbols_images(symbols)->len == 1)) {
            link = &each->next;
        } else {
            *link = g_steal_pointer(&each->next);
            rtos_free(each);
        }
    }
    return true;
}
