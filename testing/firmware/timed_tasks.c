/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two tasks that pre-empt each other within calls of a known length. */
#include "burn.h"
#include "demo/kernel.h"
#include "runtime/ocdprof.h"

static Task tasks[2];
static OcdprofStack stacks[2];

void switch_stack(Task *task)
{
    ocdprof_timing_switch(task == &tasks[0] ? &stacks[0] : task == &tasks[1] ? &stacks[1] : NULL);
}

DISTINCT void short_call(void)
{
    burn(30000);
}

DISTINCT void long_call(void)
{
    burn(70000);
}

static void first(void)
{
    for (;;)
        short_call();
}

static void second(void)
{
    for (;;)
        long_call();
}

void systick_handler(void)
{
    kernel_tick();
}

static void when_idle(void)
{
}

int main(void)
{
    ocdprof_timing_start();
    task_start(&tasks[0], "first", 1, first);
    task_start(&tasks[1], "second", 1, second);
    kernel_run(250, when_idle);
}
