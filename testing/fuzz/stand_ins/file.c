/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stand_ins.h"

#include <sys/mman.h>
#include <unistd.h>

const char *file_holding(const uint8_t *bytes, size_t size)
{
    static int file;
    static char *path;
    if (!path) {
        file = memfd_create("input", 0);
        path = g_strdup_printf("/proc/self/fd/%d", file);
    }
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size)
        g_error("cannot write %s", path);
    return path;
}
