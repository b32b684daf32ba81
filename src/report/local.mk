libocdprof_a_SOURCES += \
	src/report/match.h \
	src/report/printable.h \
	src/report/render.h \
	src/report/report.h
