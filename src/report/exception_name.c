/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/exception_name.h"

#define FIRST_IRQ 16 /* its exception number */

static char *architectural_name(int exception)
{
    static const char *const names[FIRST_IRQ] = {
        [0] = "Thread",    [1] = "Reset",         [2] = "NMI",        [3] = "HardFault",
        [4] = "MemManage", [5] = "BusFault",      [6] = "UsageFault", [7] = "SecureFault",
        [11] = "SVCall",   [12] = "DebugMonitor", [14] = "PendSV",    [15] = "SysTick",
    };
    if (exception >= FIRST_IRQ)
        return g_strdup_printf("IRQ %d", exception - FIRST_IRQ);
    if (exception >= 0 && names[exception])
        return g_strdup(names[exception]);
    return g_strdup_printf("exception %d", exception);
}

char *exception_name(const SampleKey *key, Symbols *symbols)
{
    g_autofree char *name = architectural_name(key->exception);
    Frames frames = {0};
    if (key->handler)
        frames = symbols_frames_without_lines(symbols, key->handler);
    if (frames.count == 0)
        return g_steal_pointer(&name);
    return g_strdup_printf("%s (%s)", name, frames.frame[frames.count - 1].function);
}

bool exception_is_called(int exception, const char *wanted)
{
    g_autofree char *name = architectural_name(exception);
    g_auto(GStrv) words = g_strsplit(name, " ", -1);
    g_autofree char *joined = g_strjoinv("", words);
    return g_ascii_strcasecmp(name, wanted) == 0 || g_ascii_strcasecmp(joined, wanted) == 0;
}
