# For testing/lint: clang-tidy needs the flags that the compiler gets.
.PHONY: print-flags
print-flags:
	$(info $(DEFS) -I$(abs_builddir) -I$(abs_builddir)/src $(AM_CPPFLAGS) $(AM_CFLAGS))
	@:

EXTRA_DIST += testing .clang-format .clang-tidy .flake8

dist-hook:
	find $(distdir)/testing -name __pycache__ -prune -exec rm -rf {} +

# Tells the tests what src/symbol makes of names and expressions.
check_PROGRAMS += testing/look-up
testing_look_up_SOURCES = testing/look_up.c

include testing/lockstep/local.mk
include testing/races/local.mk
include testing/unit/local.mk
include testing/usb/local.mk
include testing/fuzz/local.mk
