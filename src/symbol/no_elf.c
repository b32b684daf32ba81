/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the place of elf_file.c in a build without libdw. */
#include "symbol/image.h"

Image *image_open(const char *path, G_GNUC_UNUSED uint64_t offset, GError **error)
{
    error_set(error, ERROR_UNSUPPORTED,
              "%s: this build cannot read ELF files; build it with libdw (Debian: libdw-dev)",
              path);
    return NULL;
}

void image_free(G_GNUC_UNUSED Image *image)
{
}

void image_frames(G_GNUC_UNUSED Image *image, G_GNUC_UNUSED uint64_t address,
                  G_GNUC_UNUSED FrameDetail detail, G_GNUC_UNUSED GArray *frames)
{
}

void image_function_entries(G_GNUC_UNUSED Image *image, G_GNUC_UNUSED GArray *sites)
{
}

void image_find_line(G_GNUC_UNUSED Image *image, G_GNUC_UNUSED LineSearch *search)
{
}
