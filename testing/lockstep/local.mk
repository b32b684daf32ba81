# ocdprof on the simulator's clock.
check_PROGRAMS += ocdprof-lockstep
ocdprof_lockstep_SOURCES = src/cli/main.c testing/lockstep/clock.c
ocdprof_lockstep_LDFLAGS = \
	-Wl,--wrap=clock_now,--wrap=clock_sleep,--wrap=wakeup_sleep_until,--wrap=probe_open_tcp
