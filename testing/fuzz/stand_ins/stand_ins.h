/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parsers face in place of probes, clients and cores. The linker's --wrap puts these in
 * the place of the product's own functions, so no fuzzer opens a socket or runs its input as Tcl.
 */
#pragma once

#include "command/session.h"
#include "server/connection.h"

/* Starts a function that takes the place of `name`, and must have its type. See local.mk. */
#define STAND_IN(name, result, ...)                                                                \
    __typeof__(name) __wrap_##name;                                                                \
    result __wrap_##name(__VA_ARGS__)

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* What every stream, USB pipe and FTDI chip reads from now on. At its end the link is lost. */
void wire_load(const uint8_t *bytes, size_t size);

/* Runs a configuration command of the driver, which must succeed. */
void adapter_configure(Adapter *adapter, const char *name, const char *words);

/* Feeds a client's bytes to a new connection, and closes it. */
void client_send(const Protocol *protocol, void *context, const uint8_t *bytes, size_t size);

/* Each line as a GDB packet with `before` it, as a fuzzer rarely hits a checksum. ~ starts noise.
 */
GString *gdb_frame_lines(const uint8_t *bytes, size_t size, const char *before);

#define CORE_MEMORY_SIZE 0x1000

/* A halted Arm core, whose memory at address 0 starts with these bytes. */
Target *memory_core_new(const uint8_t *bytes, size_t size);

/* A file that holds these bytes until the next call. */
const char *file_holding(const uint8_t *bytes, size_t size);
