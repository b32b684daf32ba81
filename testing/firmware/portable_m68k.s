| SPDX-License-Identifier: GPL-2.0-or-later
| portable.c for a big-endian machine that Clang cannot compile for.

        .macro  function name
        .globl  \name
        .type   \name, @function
\name:  link    %fp, #0
        .endm

        .macro  count_down name, turns
        function \name
        move.l  #\turns, %d0
1:      subq.l  #1, %d0
        bne     1b
        unlk    %fp
        rts
        .size   \name, . - \name
        .endm

        .globl  _start
_start: move.l  #stack + 1024, %sp
        bsr     main

        count_down heavy, 30000
        count_down light, 10000

        function main
1:      bsr     heavy
        bsr     light
        addq.l  #1, rounds
        bra     1b
        .size   main, . - main

        .comm   rounds, 4, 4
        .comm   stack, 1024, 4
