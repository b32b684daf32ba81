dist_doc_DATA = README.md
manualdir = $(docdir)/doc
dist_manual_DATA = $(wildcard $(srcdir)/doc/*.md $(srcdir)/doc/*.png $(srcdir)/doc/*.svg)
EXTRA_DIST += doc/help-to-man

# The pages are made by running the programs.
if NATIVE_BUILD
nodist_man1_MANS = ocdprof.1
if HAVE_UNICORN
nodist_man1_MANS += ocdprof-sim.1
endif
endif
CLEANFILES += ocdprof.1 ocdprof-sim.1

help_to_man = $(AM_V_GEN)$(srcdir)/doc/help-to-man ./$< $(VERSION)

ocdprof.1: ocdprof$(EXEEXT) doc/help-to-man
	$(help_to_man) 'profile firmware through a debug probe' >$@.tmp && mv $@.tmp $@

ocdprof-sim.1: ocdprof-sim$(EXEEXT) doc/help-to-man
	$(help_to_man) 'simulate a board and its debug probe' >$@.tmp && mv $@.tmp $@
