/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stopping and continuing, for the user and for the driver's own ends. */
#include "target/gdb_remote/remote.h"

/* GDB's numbers, which are the same on every host. */
enum {
    SIGNAL_NONE = 0,
    SIGNAL_INT = 2,
    SIGNAL_TRAP = 5,
    SIGNAL_STOP = 17,
};

#define FILE_IO_REFUSAL "F-1,270f" /* EUNKNOWN */

static bool note_stop(Remote *remote, const GString *packet, GError **error)
{
    GdbStop stop;
    if (!gdb_parse_stop(packet, &stop))
        return remote_fail_nonsense(remote, packet, error);
    if (stop.kind != GDB_STOPPED) {
        GError *failure = NULL;
        error_set(&failure, ERROR_LINK, "the program behind the GDB server has ended (%s %u)",
                  stop.kind == GDB_EXITED ? "status" : "signal", stop.number);
        remote->should_run = false;
        return remote_lose(remote, failure, error);
    }
    remote->stop = stop;
    remote->stopped = true;
    remote_forget_registers(remote);
    return true;
}

/* The core waits for the answer, and may have missed an interrupt meanwhile. */
static bool refuse_file_io(Remote *remote, bool and_stop, GError **error)
{
    if (!remote->told_of_file_io)
        g_warning("[%s] the server passes semihosting calls on, and they fail here; have it serve "
                  "them itself",
                  remote->target.name);
    remote->told_of_file_io = true;
    return remote_send(remote, and_stop ? FILE_IO_REFUSAL ",C" : FILE_IO_REFUSAL, error);
}

bool remote_take_stop(Remote *remote, bool wait, GError **error)
{
    const GString *packet;
    if (!remote_receive(remote, wait, &packet, error))
        return false;
    if (packet && packet->str[0] == 'F' &&
        !(refuse_file_io(remote, wait, error) && remote_receive(remote, wait, &packet, error)))
        return false;
    if (packet && packet->str[0] == 'F' && !wait)
        return refuse_file_io(remote, false, error);
    return !packet || note_stop(remote, packet, error);
}

bool remote_continue(Remote *remote, GError **error)
{
    remote->should_run = true;
    remote->stopped = !remote_send(remote, "c", error);
    return !remote->stopped;
}

/* Leaves the core to the user. */
static void note_halt(Remote *remote, HaltReason otherwise)
{
    Target *target = &remote->target;
    target->halt_reason = remote->stop.at_watchpoint ? HALT_WATCHPOINT : otherwise;
    target->watch_address = remote->stop.watch_address;
    remote->should_run = false;
    target_note_state(target, TARGET_HALTED);
}

static void note_foreign_halt(Remote *remote)
{
    unsigned signal = remote->stop.number;
    note_halt(remote, signal == SIGNAL_TRAP  ? HALT_BREAKPOINT
                      : signal == SIGNAL_INT ? HALT_REQUEST
                                             : HALT_UNKNOWN);
}

bool remote_refresh(Target *target, GError **error)
{
    Remote *remote = remote_of(target);
    bool was_stopped = remote->stopped;
    if (!remote_take_stop(remote, false, error))
        return false;
    if (remote->stopped &&
        (!was_stopped || (!remote->should_run && target->state != TARGET_HALTED)))
        note_foreign_halt(remote);
    else if (remote->should_run)
        target_note_state(target, TARGET_RUNNING);
    return true;
}

/* The core may have stopped by itself while the interrupt was on its way. */
static bool came_of_interrupt(Remote *remote, bool *ours, GError **error)
{
    Target *target = &remote->target;
    const GdbStop *stop = &remote->stop;
    /* Some servers answer an interrupt with SIGTRAP, but then they always do. */
    remote->interrupts_with_sigint |= stop->number == SIGNAL_INT;
    *ours =
        !stop->at_breakpoint && !stop->at_watchpoint &&
        (stop->number == SIGNAL_INT || stop->number == SIGNAL_STOP || stop->number == SIGNAL_NONE ||
         (stop->number == SIGNAL_TRAP && !remote->interrupts_with_sigint));

    const Register *pc_register = target_find_register(target, "pc");
    uint64_t pc;
    if (!*ours || target->breakpoints->len == 0 || !pc_register)
        return true;
    if (!remote_read_register(target, pc_register, &pc, error))
        return false;
    if (target_find_breakpoint(target, false, pc)) {
        remote->stop.number = SIGNAL_TRAP;
        *ours = false;
    }
    return true;
}

bool remote_stop_core(Remote *remote, GError **error)
{
    if (!remote_refresh(&remote->target, error))
        return false;
    if (remote->stopped)
        return true;
    GError *failure = NULL;
    bool ours;
    if (!gdb_client_interrupt(remote->server->client, &failure))
        return remote_lose(remote, failure, error);
    if (!remote_take_stop(remote, true, error) || !came_of_interrupt(remote, &ours, error))
        return false;
    if (!ours)
        note_foreign_halt(remote);
    return true;
}

bool remote_end_own_stop(Remote *remote, GError **error)
{
    if (remote->stopped && remote->should_run)
        return remote_continue(remote, error);
    return !remote->loss || remote_refresh(&remote->target, error);
}

bool remote_begin_visit(Remote *remote, bool *visiting, GError **error)
{
    *visiting = !remote->stopped;
    if (!*visiting)
        return true;
    if (!remote->told_of_visits)
        g_message("[%s] is stopped for a moment whenever its memory or breakpoints are used: a GDB "
                  "server needs that",
                  remote->target.name);
    remote->told_of_visits = true;
    return remote_stop_core(remote, error);
}

bool remote_end_visit(Remote *remote, bool visiting, bool done, GError **error)
{
    return (!visiting || remote_end_own_stop(remote, done ? error : NULL)) && done;
}

bool remote_halt(Target *target, GError **error)
{
    Remote *remote = remote_of(target);
    if (!remote_stop_core(remote, error))
        return false;
    if (remote->should_run)
        note_halt(remote, HALT_REQUEST);
    return true;
}

/* Some servers stop before the watched access, and would do so again for ever. */
bool remote_step(Target *target, GError **error)
{
    Remote *remote = remote_of(target);
    bool lift = remote->stop.at_watchpoint;
    if ((lift && !remote_place_all(remote, true, false, error)) ||
        !remote_send(remote, "s", error) || !remote_take_stop(remote, true, error))
        return false;
    note_halt(remote, HALT_STEP);
    return !lift || remote_place_all(remote, true, true, error);
}

bool remote_resume(Target *target, GError **error)
{
    Remote *remote = remote_of(target);
    return (!remote->stop.at_watchpoint || remote_step(target, error)) &&
           remote_continue(remote, error);
}

bool remote_prepare_reset(Target *target, bool halt, GError **error)
{
    Remote *remote = remote_of(target);
    remote->halt_after_reset = !remote->should_run;
    if (!remote->server->reset_command)
        return fail(error, ERROR_UNSUPPORTED,
                    "GDB's protocol has no reset; name the server's own command with 'gdb_remote "
                    "reset_command'");
    remote->halt_after_reset = halt;
    return remote_stop_core(remote, error);
}

bool remote_soft_reset(Target *target, GError **error)
{
    Remote *remote = remote_of(target);
    const char *command = remote->server->reset_command;
    g_autoptr(GString) hex = g_string_new(NULL);
    gdb_append_hex(hex, command, strlen(command));
    remote->stop = (GdbStop){.number = SIGNAL_INT};
    remote_forget_registers(remote);
    /* The reply is "OK", or the command's output. */
    return remote_ask(remote, error, "qRcmd,%s", hex->str) != NULL;
}

bool remote_finish_reset(Target *target, GError **error)
{
    Remote *remote = remote_of(target);
    remote->should_run = !remote->halt_after_reset;
    return remote_end_own_stop(remote, error);
}
