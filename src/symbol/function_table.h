/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of an ELF symbol table. libdw's own look-up would also return marks such as $t. */
#pragma once

#include "symbol/image.h"

/* Fills image->functions from image->elf. A stripped file has none, which is no error. */
bool read_function_table(Image *image, GError **error);
