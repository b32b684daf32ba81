AM_CPPFLAGS = -include config.h -I$(srcdir)/src -Isrc \
	-DBINDIR='"$(bindir)"' -DPKGDATADIR='"$(pkgdatadir)"' \
	$(GLIB_CFLAGS) $(TELNET_CFLAGS) $(FORMAT_CFLAGS) $(LIBDW_CFLAGS) $(UNICORN_CFLAGS) \
	$(LIBUSB_CFLAGS) $(HIDAPI_CFLAGS) $(LIBFTDI_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)

# Everything but main(), so that the fuzzers link what the program links.
noinst_LIBRARIES = libocdprof.a
libocdprof_a_SOURCES =
nodist_libocdprof_a_SOURCES =
LDADD = libocdprof.a $(GLIB_LIBS) $(JIM_LIBS) $(TELNET_LIBS) $(FORMAT_LIBS) $(LIBDW_LIBS) \
	$(IBERTY_LIBS) $(LIBUSB_LIBS) $(HIDAPI_LIBS) $(LIBFTDI_LIBS)

bin_PROGRAMS =
check_PROGRAMS =
check_DATA =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = bootstrap

include src/base/local.mk
include src/arch/local.mk
include src/trace/local.mk
include src/link/local.mk
include src/adapter/local.mk
include src/port/local.mk
include src/target/local.mk
include src/profile/local.mk
include src/symbol/local.mk
include src/unwind/local.mk
include src/report/local.mk
include src/format/local.mk
include src/rtos/local.mk
include src/capture/local.mk
include src/board/local.mk
include src/command/local.mk
include src/server/local.mk
include src/cli/local.mk
include src/sim/local.mk
include tcl/local.mk
include contrib/local.mk
include doc/local.mk
include testing/local.mk
