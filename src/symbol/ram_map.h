/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an ELF file shows that there is RAM. Stacks and heaps often lie outside every section. */
#pragma once

#include "symbol/image.h"

/* Fills image->ram from image->elf. */
void read_ram_map(Image *image);
