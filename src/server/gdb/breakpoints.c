/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/gdb/breakpoints.h"

#include <inttypes.h>

/* Not a Breakpoint itself, which `rbp` may free at any time. */
typedef struct {
    bool watches;
    uint64_t address;
} Place;

/* GDB's kind for a 32-bit Thumb instruction, which a 16-bit breakpoint stops too. */
#define KIND_WIDE_THUMB 3

GArray *gdb_breakpoints_new(void)
{
    return g_array_new(false, false, sizeof(Place));
}

static bool find_place(const GdbPeer *peer, Place wanted, unsigned *index)
{
    for (*index = 0; *index < peer->breakpoints->len; ++*index) {
        Place place = g_array_index(peer->breakpoints, Place, *index);
        if (place.watches == wanted.watches && place.address == wanted.address)
            return true;
    }
    return false;
}

static bool remove_at(GdbPeer *peer, unsigned index, GError **error)
{
    Place place = g_array_index(peer->breakpoints, Place, index);
    g_array_remove_index_fast(peer->breakpoints, index);
    return target_remove_breakpoint(peer->target, BREAK_BY_DEBUGGER, place.watches, place.address,
                                    error);
}

void gdb_remove_breakpoints(GdbPeer *peer)
{
    while (peer->breakpoints->len > 0) {
        g_autoptr(GError) error = NULL;
        if (!remove_at(peer, 0, &error))
            g_warning("removing GDB's breakpoint: %s", error->message);
    }
}

static bool add_breakpoint(const GdbPeer *peer, BreakKind kind, uint64_t address, unsigned length,
                           GError **error)
{
    Target *target = peer->target;
    BreakOverride override = peer->service->settings->break_override;
    if (length == KIND_WIDE_THUMB)
        length = 2;
    if (override != OVERRIDE_NONE)
        kind = override == OVERRIDE_HARDWARE ? BREAK_HARDWARE : BREAK_SOFTWARE;
    if (override != OVERRIDE_NONE || kind == BREAK_HARDWARE)
        return target_add_breakpoint(target, BREAK_BY_DEBUGGER, kind, address, length, error);

    /* Few configs say where flash is, and trying a write there can upset its controller. */
    g_autoptr(GError) hardware = NULL;
    return target_add_breakpoint(target, BREAK_BY_DEBUGGER, BREAK_HARDWARE, address, length,
                                 &hardware) ||
           target_add_breakpoint(target, BREAK_BY_DEBUGGER, BREAK_SOFTWARE, address, length,
                                 error) ||
           fail_within(error, "%s, and ", hardware->message);
}

static bool take_place(GdbRequest *request, Place *place, uint64_t *length, GError **error)
{
    place->watches = break_kind_watches(request->variant);
    return (gdb_take_range(&request->fields, &place->address, length) && *length > 0 &&
            *length <= UINT_MAX) ||
           gdb_fail_malformed(error);
}

static bool handle_insert(GdbRequest *request, GError **error)
{
    GdbPeer *peer = request->peer;
    BreakKind kind = request->variant;
    Place place;
    uint64_t length;
    if (!take_place(request, &place, &length, error))
        return false;

    /* The protocol allows repeats. One that a command has set stays the command's. */
    const Breakpoint *present = NULL;
    if (target_breakpoint_owners(peer->target, place.watches, place.address) & BREAK_BY_DEBUGGER)
        present = target_find_breakpoint(peer->target, place.watches, place.address);
    if (present && (!place.watches || (present->kind == kind && present->length == length)))
        return gdb_reply_ok(request);
    if (present)
        return fail(error, ERROR_STATE, "0x%" PRIx64 " has another watchpoint", place.address);

    if (place.watches ? !target_add_breakpoint(peer->target, BREAK_BY_DEBUGGER, kind, place.address,
                                               length, error)
                      : !add_breakpoint(peer, kind, place.address, length, error))
        return false;
    g_array_append_val(peer->breakpoints, place);
    return gdb_reply_ok(request);
}

static bool handle_remove(GdbRequest *request, GError **error)
{
    Place place;
    uint64_t length;
    unsigned index;
    if (!take_place(request, &place, &length, error))
        return false;
    if (find_place(request->peer, place, &index) && !remove_at(request->peer, index, error))
        return false;
    return gdb_reply_ok(request);
}

const GdbPacket gdb_breakpoint_packets[] = {
    {"Z0,", handle_insert, BREAK_SOFTWARE},
    {"Z1,", handle_insert, BREAK_HARDWARE},
    {"Z2,", handle_insert, WATCH_WRITE},
    {"Z3,", handle_insert, WATCH_READ},
    {"Z4,", handle_insert, WATCH_ACCESS},
    {"z0,", handle_remove, BREAK_SOFTWARE},
    {"z1,", handle_remove, BREAK_HARDWARE},
    {"z2,", handle_remove, WATCH_WRITE},
    {"z3,", handle_remove, WATCH_READ},
    {"z4,", handle_remove, WATCH_ACCESS},
    {0},
};
