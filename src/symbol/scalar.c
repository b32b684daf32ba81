/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbol/scalar.h"

#include "symbol/variables.h"

#include <string.h>

static char *without_spaces(const char *text)
{
    g_auto(GStrv) pieces = g_strsplit_set(text, " \t", -1);
    return g_strjoinv("", pieces);
}

Scalar *scalar_find(const Symbols *symbols, const char *expression, GError **error)
{
    const GPtrArray *images = symbols_images(symbols);
    g_autofree char *path = without_spaces(expression);
    if (images->len == 0) {
        error_set(error, ERROR_INVALID, "a variable needs an ELF file; give it with -elf");
        return NULL;
    }
    if (*path == '*' || strstr(path, "->")) {
        error_set(error, ERROR_UNSUPPORTED,
                  "pointers are not followed; name the variable that it points to");
        return NULL;
    }
    g_autoptr(Scalar) scalar = g_new0(Scalar, 1);
    scalar->enumerators = g_array_new(false, false, sizeof(Enumerator));
    g_autoptr(GError) failure = NULL;
    for (unsigned i = 0; i < images->len && !failure; i++)
        if (image_find_scalar(images->pdata[i], path, scalar, &failure))
            return g_steal_pointer(&scalar);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else
        error_set(error, ERROR_INVALID,
                  "the ELF file has no such variable at a fixed address; if it was optimised away, "
                  "declare it volatile");
    return NULL;
}

void scalar_free(Scalar *scalar)
{
    if (!scalar)
        return;
    g_array_unref(scalar->enumerators);
    g_free(scalar);
}

double scalar_value(const Scalar *scalar, const uint8_t *bytes)
{
    uint64_t raw = load_uint(bytes, scalar->size, scalar->endian);
    if (scalar->kind == SCALAR_FLOAT && scalar->size == sizeof(float))
        return (union {
                   uint32_t bits;
                   float value;
               }){raw}
            .value;
    if (scalar->kind == SCALAR_FLOAT)
        return (union {
                   uint64_t bits;
                   double value;
               }){raw}
            .value;
    unsigned unused = 64 - scalar->bits;
    raw = raw >> scalar->shift << unused;
    return scalar->is_signed ? (double)((int64_t)raw >> unused) : (double)(raw >> unused);
}

const char *scalar_enumerator(const Scalar *scalar, double value)
{
    for (unsigned i = 0; i < scalar->enumerators->len; i++) {
        const Enumerator *enumerator = &g_array_index(scalar->enumerators, Enumerator, i);
        if ((double)enumerator->value == value)
            return enumerator->name;
    }
    return NULL;
}
