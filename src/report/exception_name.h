/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "profile/profile.h"
#include "symbol/symbols.h"

/*
 * A sample's Cortex-M exception, with its handler where that is known: "Thread", "SysTick",
 * "IRQ 5 (uart_handler)". Free with g_free().
 */
char *exception_name(const SampleKey *key, Symbols *symbols);
