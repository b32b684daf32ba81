/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/gdb/run.h"

#include "board/polling.h"
#include "board/reset.h"
#include "server/gdb/breakpoints.h"

#include <inttypes.h>

/* GDB's own numbers, whatever the host. */
enum {
    SIGNAL_NONE = 0,
    SIGNAL_INTERRUPT = 2,
    SIGNAL_TRAP = 5,
};

enum {
    CONTINUE,
    STEP,
};

static int stop_signal(const GdbPeer *peer)
{
    if (peer->target->state != TARGET_HALTED)
        return SIGNAL_NONE;
    bool requested = peer->target->halt_reason == HALT_REQUEST && !peer->stepping;
    return requested ? SIGNAL_INTERRUPT : SIGNAL_TRAP;
}

static void describe_stop(const GdbPeer *peer, GString *reply)
{
    static const char *const watch_names[] = {
        [WATCH_WRITE] = "watch", [WATCH_READ] = "rwatch", [WATCH_ACCESS] = "awatch"};
    const Target *target = peer->target;
    g_string_printf(reply, "T%02xthread:" GDB_THREAD ";", stop_signal(peer));
    if (target->state != TARGET_HALTED || target->halt_reason != HALT_WATCHPOINT)
        return;
    const Breakpoint *watchpoint = target_find_breakpoint(target, true, target->watch_address);
    if (watchpoint)
        g_string_append_printf(reply, "%s:%" PRIx64 ";", watch_names[watchpoint->kind],
                               watchpoint->address);
}

static void set_waiting(GdbPeer *peer, bool waiting)
{
    Board *board = peer->service->target->board;
    if (waiting && !peer->waiting)
        board_hold_fast_polling(board);
    if (!waiting && peer->waiting)
        board_release_fast_polling(board);
    peer->waiting = waiting;
}

static void report_stop(GdbPeer *peer)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    describe_stop(peer, reply);
    set_waiting(peer, false);
    gdb_send(peer, reply->str, reply->len);
}

static void on_target_event(Target *target, TargetEvent event, void *context)
{
    GdbPeer *peer = context;
    /* The script of the `halted` event may have resumed the core already. */
    if (event != TARGET_EVENT_HALTED || target->state != TARGET_HALTED)
        return;
    if (peer->waiting)
        report_stop(peer);
    else
        peer->missed_halt = true;
}

/* A request to run has no error reply: GDB is told why, and that the core has stopped. */
static void report_failure(GdbPeer *peer, const GError *error)
{
    g_critical("%s", error->message);
    g_autofree char *line = session_describe_error(error);
    gdb_send_console(peer, line);
    set_waiting(peer, false);
    g_autofree char *stop = g_strdup_printf("T%02x", SIGNAL_INTERRUPT);
    gdb_send(peer, stop, strlen(stop));
}

void gdb_interrupt(GdbPeer *peer)
{
    g_autoptr(GError) error = NULL;
    if (peer->waiting && !target_halt(peer->target, &error))
        report_failure(peer, error);
}

static bool has_attached_peer(const GdbService *service)
{
    for (unsigned i = 0; i < service->peers->len; i++) {
        if (((const GdbPeer *)service->peers->pdata[i])->attached)
            return true;
    }
    return false;
}

void gdb_attach(GdbPeer *peer)
{
    GdbService *service = peer->service;
    if (peer->attached)
        return;
    if (!has_attached_peer(service))
        service->resume_on_detach =
            target_poll(peer->target, NULL) && peer->target->announced != TARGET_HALTED;
    peer->attached = true;
    target_add_listener(peer->target, on_target_event, peer);
    board_fire(service->target, "gdb-attach");
}

bool gdb_detach(GdbPeer *peer)
{
    gdb_remove_breakpoints(peer);
    if (!peer->attached)
        return false;
    peer->attached = false;
    set_waiting(peer, false);
    target_remove_listener(peer->target, on_target_event, peer);
    board_fire(peer->service->target, "gdb-end");
    return board_fire(peer->service->target, "gdb-detach");
}

static bool set_going(GdbPeer *peer, bool step, const uint64_t *address, GError **error)
{
    BoardTarget *owner = peer->service->target;
    Target *target = peer->target;
    if (!target_poll(target, error))
        return false;
    board_fire(owner, "gdb-start");
    set_waiting(peer, true);
    peer->stepping = step;
    /* A command may have resumed the core behind GDB's back. */
    if (target->announced != TARGET_HALTED)
        return !step || target_halt(target, error);

    if (address &&
        !target_write_register(target, target_find_register(target, "pc"), *address, error))
        return false;
    return step ? board_step(owner, error) : board_resume(owner, error);
}

static bool run(GdbRequest *request, bool step, const uint64_t *address, GError **error)
{
    GdbPeer *peer = request->peer;
    if (!peer->attached)
        return fail(error, ERROR_STATE, "GDB has detached");
    bool skip = step && peer->skip_step;
    peer->skip_step = false;
    if (skip) {
        g_string_printf(request->reply, "T%02x", SIGNAL_TRAP);
        return true;
    }
    request->no_reply = true;
    g_autoptr(GError) failure = NULL;
    if (!set_going(peer, step, address, &failure))
        report_failure(peer, failure);
    return true;
}

static bool handle_run(GdbRequest *request, GError **error)
{
    uint64_t address;
    bool has_address = gdb_take_number(&request->fields, &address);
    if (gdb_fields_left(&request->fields))
        return gdb_fail_malformed(error);
    return run(request, request->variant == STEP, has_address ? &address : NULL, error);
}

/* The first action is the one for the only thread. A core has no use for a signal. */
static bool handle_actions(GdbRequest *request, GError **error)
{
    GdbFields *fields = &request->fields;
    bool step = gdb_take_text(fields, "s") || gdb_take_text(fields, "S");
    if (!step && !gdb_take_text(fields, "c") && !gdb_take_text(fields, "C"))
        return gdb_fail_malformed(error);
    return run(request, step, NULL, error);
}

static bool tell_stop(GdbRequest *request, G_GNUC_UNUSED GError **error)
{
    describe_stop(request->peer, request->reply);
    return true;
}

static bool handle_attach(GdbRequest *request, GError **error)
{
    gdb_attach(request->peer);
    return tell_stop(request, error);
}

static bool handle_restart(GdbRequest *request, GError **error)
{
    gdb_attach(request->peer);
    return board_reset(request->peer->service->target->board, RESET_INIT, error) &&
           tell_stop(request, error);
}

/* The last GDB to go leaves the core as the first one found it, unless a script sees to that. */
static bool handle_detach(GdbRequest *request, GError **error)
{
    GdbPeer *peer = request->peer;
    GdbService *service = peer->service;
    bool resume = peer->attached && service->resume_on_detach;
    if (gdb_detach(peer) || has_attached_peer(service) || peer->target->state != TARGET_HALTED)
        resume = false;
    return (!resume || board_resume(service->target, error)) && gdb_reply_ok(request);
}

/* Firmware cannot be ended, so it stays stopped. A restart may follow. */
static bool handle_kill(GdbRequest *request, G_GNUC_UNUSED GError **error)
{
    gdb_remove_breakpoints(request->peer);
    return gdb_reply_ok(request);
}

static bool handle_kill_silently(GdbRequest *request, GError **error)
{
    request->no_reply = true;
    if (!request->peer->extended)
        connection_close(request->peer->connection);
    return handle_kill(request, error);
}

static bool extend(GdbRequest *request, G_GNUC_UNUSED GError **error)
{
    request->peer->extended = true;
    return gdb_reply_ok(request);
}

const GdbPacket gdb_run_packets[] = {
    {"!", extend, 0},
    {"?", tell_stop, 0},
    {"c", handle_run, CONTINUE},
    {"s", handle_run, STEP},
    {"D", handle_detach, 0},
    {"k", handle_kill_silently, 0},
    {"vAttach;", handle_attach, 0},
    {"vCont;", handle_actions, 0},
    {"vKill;", handle_kill, 0},
    {"vRun;", handle_restart, 0},
    {0},
};
