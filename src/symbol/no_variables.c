/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the place of variables.c in a build without libdw, which has no images to ask about. */
#include "symbol/variables.h"

bool image_has_variable(G_GNUC_UNUSED const Image *image, G_GNUC_UNUSED const char *name)
{
    g_assert_not_reached();
}

bool image_find_datum(G_GNUC_UNUSED const Image *image, G_GNUC_UNUSED const char *path,
                      G_GNUC_UNUSED Datum *datum, G_GNUC_UNUSED GError **error)
{
    g_assert_not_reached();
}

bool image_find_member(G_GNUC_UNUSED const Image *image, G_GNUC_UNUSED const Datum *pointer,
                       G_GNUC_UNUSED const char *path, G_GNUC_UNUSED Datum *member,
                       G_GNUC_UNUSED GError **error)
{
    g_assert_not_reached();
}

bool image_find_scalar(G_GNUC_UNUSED const Image *image, G_GNUC_UNUSED const char *path,
                       G_GNUC_UNUSED Scalar *scalar, G_GNUC_UNUSED GError **error)
{
    g_assert_not_reached();
}

GArray *image_data_symbols(G_GNUC_UNUSED const Image *image)
{
    g_assert_not_reached();
}

bool image_find_symbol(G_GNUC_UNUSED const Image *image, G_GNUC_UNUSED const char *name,
                       G_GNUC_UNUSED uint64_t *address)
{
    g_assert_not_reached();
}

bool image_allocates(G_GNUC_UNUSED const Image *image, G_GNUC_UNUSED uint64_t address)
{
    g_assert_not_reached();
}
