# testing/races/run builds this, with ThreadSanitizer.
races_wrapped = $(shell sed -En 's/^WRAP.[^,]+, (\w+).*/\1/p' $<)

ocdprof-races: testing/races/glib.c src/cli/main.c libocdprof.a
	$(AM_V_CCLD)$(COMPILE) -o $@ $(filter %.c,$^) $(races_wrapped:%=-Wl,--wrap=%) $(LDADD) $(LIBS)

.PHONY: build-races
build-races: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) ocdprof-races
