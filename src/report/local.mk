libocdprof_a_SOURCES += \
	src/report/annotate.c src/report/annotate.h \
	src/report/block_view.c \
	src/report/call_graph.c src/report/call_graph.h \
	src/report/calls.c src/report/calls.h \
	src/report/diff.c src/report/diff.h \
	src/report/exception_name.c src/report/exception_name.h \
	src/report/match.c src/report/match.h \
	src/report/noise.c src/report/noise.h \
	src/report/printable.c src/report/printable.h \
	src/report/query.c src/report/query.h \
	src/report/render.h \
	src/report/render_diff.c \
	src/report/render_json.c \
	src/report/render_text.c \
	src/report/report.c src/report/report.h \
	src/report/short_name.c src/report/short_name.h \
	src/report/student_t.c src/report/student_t.h \
	src/report/summary.c src/report/summary.h \
	src/report/table.c src/report/table.h \
	src/report/tally.c src/report/tally.h \
	src/report/view.h src/report/views.c \
	src/report/work.c src/report/work.h
