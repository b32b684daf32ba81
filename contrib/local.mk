dist_pkgdata_DATA = contrib/60-ocdprof.rules

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = contrib/completion/ocdprof

EXTRA_DIST += contrib/build contrib/build-deb contrib/debian contrib/install-packages \
	contrib/packages.txt contrib/try-demo

runtimedir = $(pkgdatadir)/runtime
dist_runtime_DATA = contrib/runtime/LICENSE contrib/runtime/ocdprof.h \
	contrib/runtime/ocdprof_calls.c contrib/runtime/ocdprof_gmon.c \
	contrib/runtime/ocdprof_private.h contrib/runtime/ocdprof_semihosting.c \
	contrib/runtime/ocdprof_timing.c

demo_sources = contrib/demo/demo.c contrib/demo/startup.c contrib/demo/board.h \
	contrib/demo/kernel.c contrib/demo/kernel.h \
	contrib/demo/sections.ld contrib/demo/stm32f4.ld
EXTRA_DIST += $(demo_sources) contrib/demo/rp2040.ld contrib/demo/rp2350.ld

if HAVE_ARM_CC
demodir = $(pkgdatadir)/demo
demo_DATA = demo.elf
CLEANFILES += demo.elf

demo.elf: $(demo_sources)
	$(AM_V_GEN)$(ARM_CC) -mcpu=cortex-m4 -mthumb -O2 -fno-ipa-cp -fno-ipa-sra -g \
		$(WARNING_CFLAGS) -Wno-missing-prototypes -ffreestanding -nostdlib \
		-L$(srcdir)/contrib/demo -Tstm32f4.ld -o $@ \
		$(abs_srcdir)/contrib/demo/demo.c $(abs_srcdir)/contrib/demo/kernel.c \
		$(abs_srcdir)/contrib/demo/startup.c -lgcc
endif
