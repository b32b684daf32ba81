/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "profile/profile.h"
#include "symbol/symbols.h"

/*
 * A sample's Cortex-M exception, with its handler where that is known: "Thread", "SysTick",
 * "IRQ 5 (uart_handler)". Free with g_free().
 */
char *exception_name(const SampleKey *key, Symbols *symbols);

/* Whether `wanted` is its name in the architecture, such as "SysTick" or "IRQ5", in any case. */
bool exception_is_called(int exception, const char *wanted);
