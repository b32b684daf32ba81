/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the parts that need no board. Each file adds its own. */
#pragma once

#include <glib.h>

#define ADD_TEST(part, function) g_test_add_func("/" part "/" #function, function)

void add_pacer_tests(void);
void add_error_bar_tests(void);
void add_estimator_tests(void);
