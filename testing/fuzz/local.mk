# testing/fuzz/run builds these, with Clang.
fuzz_stand_ins = $(wildcard $(srcdir)/testing/fuzz/stand_ins/*.c)
fuzz_replaced = $(shell sed -En 's/^(STAND_IN|ONLY_SUCCEEDS).(\w+).*/\2/p' $(fuzz_stand_ins) $<)

fuzz-%: testing/fuzz/%.c $(fuzz_stand_ins) libocdprof.a
	$(AM_V_CCLD)$(COMPILE) -fsanitize=fuzzer -o $@ $< $(fuzz_stand_ins) \
		$(fuzz_replaced:%=-Wl,--wrap=%) $(LDADD) $(LIBS)
