libocdprof_a_SOURCES += \
	src/format/call_tree.c src/format/call_tree.h \
	src/format/callgrind.c \
	src/format/encoders.h \
	src/format/excerpts.c src/format/excerpts.h \
	src/format/file.c src/format/file.h \
	src/format/folded.c \
	src/format/format.c src/format/format.h \
	src/format/frames.c src/format/frames.h \
	src/format/gmon.h src/format/gmon_read.c src/format/gmon_write.c \
	src/format/gprof_advice.c src/format/gprof_advice.h \
	src/format/html.c \
	src/format/intake.c src/format/intake.h \
	src/format/load.c \
	src/format/pprof.h src/format/pprof_extras.c src/format/pprof_read.c \
	src/format/pprof_work.c src/format/pprof_write.c \
	src/format/ranking.c \
	src/format/swo.c src/format/swo.h

pprof_code = src/format/pprof.pb-c.c src/format/pprof.pb-c.h
nodist_libocdprof_a_SOURCES += $(pprof_code)
BUILT_SOURCES += $(pprof_code)
CLEANFILES += $(pprof_code)
EXTRA_DIST += src/format/pprof.proto

src/format/pprof.pb-c.h: src/format/pprof.pb-c.c
src/format/pprof.pb-c.c: src/format/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) src/format && \
	$(PROTOC_C) --proto_path=$(srcdir)/src/format --c_out=src/format pprof.proto

# The page, with its style and script put in, as the bytes of a C array.
page_files = src/format/page/page.html src/format/page/page.css src/format/page/page.js
BUILT_SOURCES += src/format/page.inc
CLEANFILES += src/format/page.inc
EXTRA_DIST += $(page_files)

src/format/page.inc: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) src/format && \
	(cd $(srcdir)/src/format/page && \
	 sed -e '/^@STYLE@$$/r page.css' -e '/^@SCRIPT@$$/r page.js' -e '/^@[A-Z]*@$$/d' page.html) | \
	od -An -v -tx1 | sed 's/[0-9a-f][0-9a-f]/0x&,/g' >$@
