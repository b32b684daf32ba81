/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the gdb_remote driver share. All of it needs the lock. */
#pragma once

#include "adapter/gdb_remote.h"
#include "link/gdb_reply.h"
#include "target/gdb_remote/description.h"
#include "target/type.h"

typedef struct {
    Target target;
    GdbAdapter *server;
    GError *loss; /* why the connection was given up; it stays so until the next examination */

    /* What the server is like. */
    size_t packet_size;
    GArray *slots; /* Slot, by a Register's id */
    bool lacks_p;
    bool interrupts_with_sigint;

    bool stopped;
    bool should_run; /* so any stop is this driver's own, and it has to end it */
    GdbStop stop;
    GString *general; /* the reply to `g` during this stop; empty until it is needed */
    bool has_pc;      /* likewise */
    uint64_t pc;

    bool halt_after_reset;
    bool told_of_visits, told_of_file_io;
} Remote;

static inline Remote *remote_of(Target *target)
{
    return (Remote *)target;
}

/* exchange.c */

/* Hangs up, and passes `failure` on. Returns false. */
bool remote_lose(Remote *remote, GError *failure, GError **error);

/* The same, for a reply that makes no sense. */
bool remote_fail_nonsense(Remote *remote, const GString *reply, GError **error);

bool remote_send(Remote *remote, const char *packet, GError **error);

/* The next packet but console output. Without `wait` it is NULL if there is none yet. */
bool remote_receive(Remote *remote, bool wait, const GString **packet, GError **error);

/*
 * For a stopped core. The reply lasts until the next call. An error reply is ERROR_FAULT, and an
 * empty one ERROR_UNSUPPORTED.
 */
const GString *remote_ask(Remote *remote, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Takes the result of remote_ask(), which must be "OK". */
bool remote_expect_ok(Remote *remote, const GString *reply, GError **error);

/* run.c */

/* Takes the stop reply that is due, or with `wait` unset, one that has come. */
bool remote_take_stop(Remote *remote, bool wait, GError **error);
bool remote_continue(Remote *remote, GError **error);

/* Afterwards the core is stopped, and `should_run` says whether that is the driver's doing. */
bool remote_stop_core(Remote *remote, GError **error);
bool remote_end_own_stop(Remote *remote, GError **error);

/* A server listens only while the core is stopped. What needs it goes between these two. */
bool remote_begin_visit(Remote *remote, bool *visiting, GError **error);
bool remote_end_visit(Remote *remote, bool visiting, bool done, GError **error);

bool remote_refresh(Target *target, GError **error);
bool remote_halt(Target *target, GError **error);
bool remote_resume(Target *target, GError **error);
bool remote_step(Target *target, GError **error);
bool remote_prepare_reset(Target *target, bool halt, GError **error);
bool remote_soft_reset(Target *target, GError **error);
bool remote_finish_reset(Target *target, GError **error);

/* sampling.c */

extern const BatchOps remote_batches;
extern const HaltOps remote_halting;

/* architectures.c */

/* Takes the architecture and the registers from it. */
void remote_learn_from_description(Remote *remote, const Description *description);
void remote_learn_from_program(Target *target, const Arch *arch, unsigned address_size,
                               Endian endian);

/* registers.c */

void remote_add_register(Remote *remote, Register reg, Slot slot);
/* Drops what was read during this stop. */
void remote_forget_registers(Remote *remote);

bool remote_read_register(Target *target, const Register *reg, uint64_t *value, GError **error);
bool remote_write_register(Target *target, const Register *reg, uint64_t value, GError **error);

/* memory.c */

bool remote_read_memory(Target *target, uint64_t address, unsigned width, void *bytes, size_t size,
                        GError **error);
bool remote_write_memory(Target *target, uint64_t address, unsigned width, const void *bytes,
                         size_t size, GError **error);
bool remote_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error);
bool remote_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error);

/* Gives the server all of the target's watchpoints or breakpoints, or takes them back. */
bool remote_place_all(Remote *remote, bool watchpoints, bool insert, GError **error);
