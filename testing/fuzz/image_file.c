/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Firmware images for load_image: ELF, Intel HEX and S-records. */
#include "stand_ins/stand_ins.h"

#include "board/image_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    G_GNUC_UNUSED g_autoptr(GArray) sections =
        image_file_read(file_holding(bytes, size), NULL, 0, NULL);
    return 0;
}
