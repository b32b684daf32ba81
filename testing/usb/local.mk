# Built without CFLAGS: a library with a sanitizer cannot be preloaded into a program without one.
testing/usb/preload.so: testing/usb/preload.c src/sim/usb/message.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && \
	$(CC) -D_GNU_SOURCE -I$(srcdir)/src $(AM_CFLAGS) -O2 -g -shared -fPIC -o $@ $<

check_DATA += testing/usb/preload.so
CLEANFILES += testing/usb/preload.so
EXTRA_DIST += testing/usb/preload.c
