boarddir = $(pkgdatadir)/scripts/board
dist_board_DATA = tcl/board/sim.cfg
