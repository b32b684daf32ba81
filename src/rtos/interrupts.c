/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rtos/interrupts.h"

#include "symbol/image.h"
#include "target/type.h"

struct HandlerCode {
    Target *target;
    const Symbols *symbols;
    const Register *status;       /* NULL if the core has none */
    bool enables_interrupts;      /* at all: otherwise no code is a handler's */
    GHashTable *tasks, *handlers; /* sets of Function, with NULL for all code outside them */
};

HandlerCode *handler_code_new(Target *target, const Symbols *symbols)
{
    const char *status = target->arch ? target->arch->interrupt_mask.status_register : NULL;
    HandlerCode *code = g_new(HandlerCode, 1);
    *code = (HandlerCode){.target = target,
                          .symbols = symbols,
                          .status = status ? target_find_register(target, status) : NULL,
                          .tasks = g_hash_table_new(NULL, NULL),
                          .handlers = g_hash_table_new(NULL, NULL)};
    return code;
}

void handler_code_free(HandlerCode *code)
{
    g_hash_table_unref(code->tasks);
    g_hash_table_unref(code->handlers);
    g_free(code);
}

bool handler_code_runs(HandlerCode *code, uint64_t pc, bool in_idle_task)
{
    Target *target = code->target;
    void *function = (void *)symbols_function(code->symbols, pc);
    uint64_t status;
    /* Once the task's own code is known, its samples cost no further read. */
    if (!code->status ||
        (code->enables_interrupts && g_hash_table_contains(code->tasks, function)) ||
        !target->type->read_register(target, code->status, &status, NULL))
        return false;

    const InterruptMask *mask = &target->arch->interrupt_mask;
    const Image *image = symbols_image(code->symbols, pc);
    bool enabled = (status & mask->bit) != mask->masked;
    code->enables_interrupts |= enabled;
    if (enabled || (image && image_waits_at(image, pc))) {
        g_hash_table_add(code->tasks, function);
        return false;
    }
    if (in_idle_task && code->enables_interrupts)
        g_hash_table_add(code->handlers, function);
    return g_hash_table_contains(code->handlers, function);
}
