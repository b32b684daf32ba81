/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/breaches.h"

/* A host that has gone wrong can vary an address without end. */
enum {
    MAX_SENTENCES = 100
};

struct Breaches {
    GPtrArray *sentences;
};

Breaches *breaches_new(void)
{
    Breaches *breaches = g_new(Breaches, 1);
    breaches->sentences = g_ptr_array_new_with_free_func(g_free);
    return breaches;
}

void breaches_free(Breaches *breaches)
{
    g_ptr_array_unref(breaches->sentences);
    g_free(breaches);
}

void breach(Breaches *breaches, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (breaches->sentences->len == MAX_SENTENCES ||
        g_ptr_array_find_with_equal_func(breaches->sentences, sentence, g_str_equal, NULL))
        return;
    g_printerr("ocdprof-sim: breach: %s\n", sentence);
    g_ptr_array_add(breaches->sentences, g_steal_pointer(&sentence));
}

json_t *breaches_to_json(const Breaches *breaches)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < breaches->sentences->len; i++)
        json_array_append_new(array, json_string(breaches->sentences->pdata[i]));
    return array;
}
