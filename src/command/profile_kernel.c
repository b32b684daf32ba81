/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/profile_kernel.h"

#include "command/profile_options.h"

static const Option options[] = {
    {"-current", "POINTER", option_set_text, .variant = offsetof(RtosDescription, current)},
    {"-name", "MEMBER", option_set_text, .variant = offsetof(RtosDescription, task_name)},
    {"-serial", "MEMBER", option_set_text, .variant = offsetof(RtosDescription, serial)},
    {"-idle", "PATTERN", option_set_text, .variant = offsetof(RtosDescription, idle)},
    {"-type", "STRUCT", option_set_text, .variant = offsetof(RtosDescription, type)},
    {"-nesting", "VARIABLE", option_set_text, .variant = offsetof(RtosDescription, nesting)},
    {"-target", "NAME", option_set_text, .variant = offsetof(RtosDescription, target)},
    {0},
};

static bool handle_kernel(Call *call, GError **error)
{
    GArray *kernels = call->data;
    RtosDescription kernel = {.name = g_intern_string(call->argv[0])};
    if (*kernel.name == '-')
        return call_fail_usage(call, error);
    if (!call_set_options(call, 1, options, &kernel, error) ||
        !rtos_description_check(&kernel, error))
        return false;
    for (unsigned i = 0; i < kernels->len; i++) {
        if (g_array_index(kernels, RtosDescription, i).name == kernel.name)
            g_array_remove_index(kernels, i);
    }
    g_array_prepend_val(kernels, kernel);
    return true;
}

const Command kernel_commands[] = {
    {"profile kernel",
     "NAME -current POINTER [-name MEMBER] [-serial MEMBER] [-idle PATTERN] [-type STRUCT] "
     "[-nesting VARIABLE] [-target NAME]",
     "Describe a kernel for -tasks: its pointer to the running task, the members that name and "
     "number a task, and the name of its idle task. FreeRTOS, Zephyr and ThreadX need no "
     "description.",
     1, ANY_COUNT, STAGE_ANY, handle_kernel, 0},
    {0},
};
