if HAVE_UNICORN
bin_PROGRAMS += ocdprof-sim

# Unicorn exports QEMU's names and its own copy of part of GLib. So the program's names must be
# hidden from it, and the real GLib must come first.
ocdprof_sim_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
ocdprof_sim_LDADD = $(GLIB_LIBS) $(FORMAT_LIBS) $(UNICORN_LIBS)

ocdprof_sim_SOURCES = \
	src/base/error.c src/base/number.c \
	src/sim/bits.h \
	src/sim/board.c src/sim/board.h \
	src/sim/breaches.c src/sim/breaches.h \
	src/sim/bus.c src/sim/bus.h \
	src/sim/connector.h \
	src/sim/control.c src/sim/control.h \
	src/sim/faults.h \
	src/sim/injector.c src/sim/injector.h \
	src/sim/main.c \
	src/sim/options.c src/sim/options.h \
	src/sim/program.c src/sim/program.h \
	src/sim/swo_line.c src/sim/swo_line.h \
	src/sim/timeline.h \
	src/sim/wire.c src/sim/wire.h \
	src/sim/boards/application.c \
	src/sim/boards/boards.h \
	src/sim/boards/generic_m.c \
	src/sim/boards/vendors.c src/sim/boards/vendors.h \
	src/sim/boards/rp2040.c src/sim/boards/rp2350.c \
	src/sim/boards/rp_chip.c src/sim/boards/rp_chip.h \
	src/sim/boards/stm32.c \
	src/sim/core/caches.c src/sim/core/caches.h \
	src/sim/core/core.h \
	src/sim/core/engine.c src/sim/core/engine.h \
	src/sim/core/ledger.c src/sim/core/ledger.h \
	src/sim/core/shadow_stack.c src/sim/core/shadow_stack.h \
	src/sim/core/thumb.c src/sim/core/thumb.h \
	src/sim/core/timesheet.c src/sim/core/timesheet.h \
	src/sim/cortex_a/aarch32.c \
	src/sim/cortex_a/aarch64.c \
	src/sim/cortex_a/comparators.c \
	src/sim/cortex_a/cortex_a.c src/sim/cortex_a/cortex_a.h \
	src/sim/cortex_a/cti.c \
	src/sim/cortex_a/debug_state.c \
	src/sim/cortex_a/debug_v7.c \
	src/sim/cortex_a/debug_v8.c \
	src/sim/cortex_a/management.c \
	src/sim/cortex_a/state.h \
	src/sim/cortex_m/cortex_m.c src/sim/cortex_m/cortex_m.h \
	src/sim/cortex_m/dwt.c \
	src/sim/cortex_m/exceptions.c \
	src/sim/cortex_m/fpb.c \
	src/sim/cortex_m/halting.c \
	src/sim/cortex_m/registers.c \
	src/sim/cortex_m/scs.c \
	src/sim/cortex_m/state.h \
	src/sim/cortex_m/systick.c \
	src/sim/cortex_m/trace.c \
	src/sim/debug/coresight.c src/sim/debug/coresight.h \
	src/sim/debug/dp.c src/sim/debug/dp.h \
	src/sim/debug/jtag_dp.c src/sim/debug/jtag_dp.h \
	src/sim/debug/mem_ap.c src/sim/debug/mem_ap.h \
	src/sim/debug/root_bus.c src/sim/debug/root_bus.h \
	src/sim/debug/scan_chain.c src/sim/debug/scan_chain.h \
	src/sim/debug/selector.c src/sim/debug/selector.h \
	src/sim/debug/sw_dp.c src/sim/debug/sw_dp.h

include src/sim/probe/local.mk
include src/sim/riscv/local.mk
include src/sim/usb/local.mk
endif
