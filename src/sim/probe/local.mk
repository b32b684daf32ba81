ocdprof_sim_SOURCES += \
	src/sim/probe/cmsis_dap.c src/sim/probe/cmsis_dap.h \
	src/sim/probe/cmsis_dap_tcp.c \
	src/sim/probe/dap_command.h \
	src/sim/probe/dap_swo.c \
	src/sim/probe/dap_transfer.c \
	src/sim/probe/dp_master.c src/sim/probe/dp_master.h \
	src/sim/probe/front_end.c src/sim/probe/front_end.h \
	src/sim/probe/host_link.c src/sim/probe/host_link.h \
	src/sim/probe/remote_bitbang.c \
	src/sim/probe/tcp_server.c src/sim/probe/tcp_server.h
