/* SPDX-License-Identifier: GPL-2.0-or-later */
ENTRY(start)

PHDRS { low PT_LOAD; high PT_LOAD; kernel PT_LOAD; }

SECTIONS
{
    .text 0x10000000 : { *(.start) *(.text*) *(.rodata*) } :low
    .data 0x10010000 : { *(.data*) *(.bss*) } :low
    stack_top = 0x10020000;
    .high 0x880000000 : { *(.high) } :high
    .kernel 0xFFFF800008000000 : { *(.kernel) } :kernel
    /DISCARD/ : { *(.ARM.exidx*) *(.eh_frame) }
}
