boarddir = $(pkgdatadir)/scripts/board
dist_board_DATA = tcl/board/gdb-remote.cfg tcl/board/sim.cfg

interfacedir = $(pkgdatadir)/scripts/interface
dist_interface_DATA = tcl/interface/cmsis-dap.cfg tcl/interface/jlink.cfg tcl/interface/stlink.cfg
ftdidir = $(interfacedir)/ftdi
dist_ftdi_DATA = tcl/interface/ftdi/bare-pins.tcl tcl/interface/ftdi/ft2232h.cfg \
	tcl/interface/ftdi/ft232h.cfg tcl/interface/ftdi/swd-resistor.cfg

targetdir = $(pkgdatadir)/scripts/target
dist_target_DATA = tcl/target/cortex-m.cfg tcl/target/riscv.cfg tcl/target/rp2350.cfg
