check_PROGRAMS += unit-tests
unit_tests_SOURCES = %D%/error_bars.c %D%/estimators.c %D%/main.c %D%/pacer.c %D%/unit.h
