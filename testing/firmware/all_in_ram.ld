/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For a program that a debugger loads, beside the one in flash. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x20010000, LENGTH = 16K
    RAM (rwx) : ORIGIN = 0x20014000, LENGTH = 16K
}

INCLUDE sections.ld
