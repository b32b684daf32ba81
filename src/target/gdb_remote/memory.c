/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory and breakpoints. The server picks the width of accesses, and hides its breakpoints. */
#include "target/gdb_remote/remote.h"

#include <inttypes.h>

/* Of a packet: the frame, the letter, the address and the length. */
#define HEADER_BYTES 40

static size_t chunk_size(const Remote *remote, size_t left)
{
    size_t fits = (remote->packet_size - HEADER_BYTES) / 2;
    return MIN(left, fits - fits % sizeof(uint64_t));
}

static bool read_chunks(Remote *remote, uint64_t address, uint8_t *bytes, size_t size,
                        GError **error)
{
    for (size_t done = 0; done < size;) {
        size_t wanted = chunk_size(remote, size - done);
        const GString *reply =
            remote_ask(remote, error, "m%" PRIx64 ",%zx", address + done, wanted);
        if (!reply)
            return false;
        size_t got = gdb_parse_memory(reply, bytes + done, wanted);
        if (got == 0)
            return remote_fail_nonsense(remote, reply, error);
        done += got;
    }
    return true;
}

static bool write_chunks(Remote *remote, uint64_t address, const uint8_t *bytes, size_t size,
                         GError **error)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = chunk_size(remote, size - done);
        g_autoptr(GString) hex = g_string_new(NULL);
        gdb_append_hex(hex, bytes + done, part);
        const GString *reply =
            remote_ask(remote, error, "M%" PRIx64 ",%zx:%s", address + done, part, hex->str);
        if (!remote_expect_ok(remote, reply, error))
            return false;
    }
    return true;
}

bool remote_read_memory(Target *target, uint64_t address, G_GNUC_UNUSED unsigned width, void *bytes,
                        size_t size, GError **error)
{
    Remote *remote = remote_of(target);
    bool visiting;
    bool done = remote_begin_visit(remote, &visiting, error) &&
                read_chunks(remote, address, bytes, size, error);
    return remote_end_visit(remote, visiting, done, error);
}

bool remote_write_memory(Target *target, uint64_t address, G_GNUC_UNUSED unsigned width,
                         const void *bytes, size_t size, GError **error)
{
    Remote *remote = remote_of(target);
    bool visiting;
    bool done = remote_begin_visit(remote, &visiting, error) &&
                write_chunks(remote, address, bytes, size, error);
    return remote_end_visit(remote, visiting, done, error);
}

static bool place(Remote *remote, const Breakpoint *breakpoint, bool insert, GError **error)
{
    static const char types[] = {[BREAK_SOFTWARE] = '0',
                                 [BREAK_HARDWARE] = '1',
                                 [WATCH_WRITE] = '2',
                                 [WATCH_READ] = '3',
                                 [WATCH_ACCESS] = '4'};
    const GString *reply =
        remote_ask(remote, error, "%c%c,%" PRIx64 ",%x", insert ? 'Z' : 'z',
                   types[breakpoint->kind], breakpoint->address, breakpoint->length);
    return remote_expect_ok(remote, reply, error);
}

bool remote_place_all(Remote *remote, bool watchpoints, bool insert, GError **error)
{
    const GPtrArray *breakpoints = remote->target.breakpoints;
    for (unsigned i = 0; i < breakpoints->len; i++) {
        const Breakpoint *breakpoint = breakpoints->pdata[i];
        if (break_kind_watches(breakpoint->kind) == watchpoints &&
            !place(remote, breakpoint, insert, error))
            return false;
    }
    return true;
}

bool remote_set_breakpoint(Target *target, Breakpoint *breakpoint, GError **error)
{
    Remote *remote = remote_of(target);
    bool visiting, in_code = breakpoint->kind == BREAK_SOFTWARE;
    if (in_code && breakpoint->length > sizeof breakpoint->original)
        return fail(error, ERROR_INVALID, "its length must be at most %zu",
                    sizeof breakpoint->original);
    bool done = remote_begin_visit(remote, &visiting, error) &&
                (!in_code || read_chunks(remote, breakpoint->address, breakpoint->original,
                                         breakpoint->length, error)) &&
                place(remote, breakpoint, true, error);
    return remote_end_visit(remote, visiting, done, error);
}

bool remote_clear_breakpoint(Target *target, const Breakpoint *breakpoint, GError **error)
{
    Remote *remote = remote_of(target);
    bool visiting;
    bool done =
        remote_begin_visit(remote, &visiting, error) && place(remote, breakpoint, false, error);
    return remote_end_visit(remote, visiting, done, error);
}
