/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gmon, pprof and SWO files. Whatever is accepted must be fit for every writer. */
#include "stand_ins/stand_ins.h"

#include "format/encoders.h"
#include "format/gmon.h"
#include "format/pprof.h"

static GBytes *(*const encoders[])(const Profile *, const SaveOptions *, GError **) = {
    pprof_encode, callgrind_encode, folded_encode, html_encode, json_encode, text_encode,
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(Symbols) symbols = symbols_new();
    const char *paths[] = {file_holding(bytes, size), NULL};
    g_autoptr(Profile) profile = format_load(paths, symbols, NULL);
    if (!profile)
        return 0;
    SaveOptions options = {.symbols = symbols};
    for (size_t i = 0; i < G_N_ELEMENTS(encoders); i++)
        g_bytes_unref(encoders[i](profile, &options, NULL));
    if (profile->cores->len == 1)
        g_bytes_unref(gmon_encode(profile, &options, NULL));
    return 0;
}
