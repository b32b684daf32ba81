/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two tasks take turns in one control block, for 3 ms and 1 ms, and then end. */
#include "burn.h"
#include "demo/kernel.h"

static Task manager_task, shared_block;

DISTINCT void long_job(void)
{
    burn(3 * CORE_HERTZ / 1000);
}

DISTINCT void short_job(void)
{
    burn(CORE_HERTZ / 1000);
}

/* Each job is more urgent, so it has ended by the time that task_start() returns. */
static void manage(void)
{
    for (;;) {
        task_start(&shared_block, "long", 2, long_job);
        burn(CORE_HERTZ / 2000);
        task_start(&shared_block, "short", 2, short_job);
        task_sleep(1);
    }
}

void systick_handler(void)
{
    kernel_tick();
}

static void rest(void)
{
    wait_for_interrupt();
}

int main(void)
{
    task_start(&manager_task, "manager", 1, manage);
    kernel_run(1000, rest);
}
