/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For -pg: recursion, arguments in every register, and an interrupt that shares a function. */
#include "jobs.h"

#if defined __ARM_FP || defined __riscv_flen
typedef float Real;
#else
typedef int Real;
#endif

volatile uint32_t wrong_arguments, seed = 1;
static volatile bool working;

DISTINCT void shared(void)
{
    burn(20);
}

DISTINCT uint32_t fibonacci(uint32_t n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

DISTINCT void check_arguments(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, Real x,
                              Real y)
{
    wrong_arguments += a != seed || b != a + 1 || c != a + 2 || d != a + 3 || e != a + 4 ||
                       x != (Real)(a + 5) || y != (Real)(a + 6);
}

DISTINCT void often(void)
{
    for (int i = 0; i < 300; i++)
        shared();
}

DISTINCT void seldom(void)
{
    for (int i = 0; i < 100; i++)
        shared();
}

JOB work(void)
{
    working = true;
    often();
    seldom();
    wrong_arguments += fibonacci(seed + 11) != 144;
    for (uint32_t i = 0, a = seed; i < 50; i++)
        check_arguments(a, a + 1, a + 2, a + 3, a + 4, (Real)(a + 5), (Real)(a + 6));
    working = false;
}

JOB work_for_ever(void)
{
    for (;;)
        work();
}

DISTINCT void on_tick(void)
{
    shared();
}

OCDPROF_EXEMPT void systick_handler(void)
{
    if (working)
        on_tick();
}

int main(void)
{
    systick_start(CORE_HERTZ / 997);
    serve_orders();
}
