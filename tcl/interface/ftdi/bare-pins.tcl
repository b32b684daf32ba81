# SPDX-License-Identifier: GPL-2.0-or-later
# An FTDI channel with no buffers. The reset lines float until they are used.
ftdi layout_init 0x38 0x0b
foreach {signal pin} {nSRST 0x10 nTRST 0x20} {
    ftdi layout_signal $signal -data $pin -oe $pin
}
unset signal pin
