dist_doc_DATA = README.md $(wildcard $(srcdir)/doc/*.md $(srcdir)/doc/*.png $(srcdir)/doc/*.svg)
