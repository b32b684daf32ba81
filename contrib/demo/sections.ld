/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout that the boards share. Their scripts define FLASH and RAM. */
ENTRY(reset_handler)

PHDRS
{
    code PT_LOAD FLAGS(5);
    ram_code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    zeroed PT_LOAD FLAGS(6);
}

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } > FLASH :code
    .text : { *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.* .ARM.extab*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) . = ALIGN(4); } > FLASH

    /* gprof loses the highest function, unless another symbol follows it. */
    .ram_text : { copy_start = .; *(.ram_text) . = ALIGN(4); ram_text_end = .; } > RAM AT > FLASH :ram_code
    .data : { *(.data .data.*) . = ALIGN(4); copy_end = .; } > RAM AT > FLASH :data
    .bss : { zero_start = .; *(.bss .bss.* COMMON) . = ALIGN(4); zero_end = .; } > RAM :zeroed

    copy_source = LOADADDR(.ram_text);
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
