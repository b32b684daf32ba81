/* SPDX-License-Identifier: GPL-2.0-or-later */
MEMORY
{
    FLASH (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 128K
}

INCLUDE sections.ld
