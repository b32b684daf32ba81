# For testing/lint: clang-tidy needs the flags that the compiler gets.
.PHONY: print-flags
print-flags:
	$(info $(DEFS) -I$(abs_builddir) -I$(abs_builddir)/src $(AM_CPPFLAGS) $(AM_CFLAGS))
	@:

include testing/usb/local.mk
