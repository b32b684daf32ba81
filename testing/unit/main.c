/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "unit.h"

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_random_set_seed(1);
    add_pacer_tests();
    add_error_bar_tests();
    add_estimator_tests();
    return g_test_run();
}
